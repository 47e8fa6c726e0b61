"""Customers made of plain bytes, for tests of the store that need no voice."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from uuid import uuid4

from sqlalchemy import Engine, event

from scripts.rigs.voices import audio, synthetic
from tests.helpers import PATIENCE
from voiceline import Customers, Verifier
from voiceline.store import calls, challenges, customers, fingerprints, pins, recordings
from voiceline.store.calls import Verdict
from voiceline.store.challenges import Challenge
from voiceline.store.outbox import outbox
from voiceline.store.schema import SEALED
from voiceline.store.templates import Voiceprint, digit_templates, voiceprints

EVERY_FACTOR = "phrase", "digits", "pin"


def enrol(home, id, voice="first", factors=EVERY_FACTOR, name=""):
    """Give a customer these factors, each of which holds `voice`. A phrase starts afresh."""
    home.now.advance(seconds=1)
    template, now = Voiceprint(id, "any", 1, voice.encode()), home.now()
    with home.store.writing() as tx:
        if not customers.find(tx, id):
            customers.add(tx, [(id, name, "")], now)
        if "phrase" in factors:
            for factor in voiceprints, digit_templates, pins:
                factor.delete(tx, id)
            customers.drop_code(tx, id)
            voiceprints.add(tx, template, now, consent="operator", phrase="open sesame")
        if "digits" in factors:
            digit_templates.add(tx, template, now)
        if "pin" in factors:
            pins.replace(tx, id, voice, now)


def enrolment(home, id):
    """What the phrase, the digits and the PIN hold."""
    with home.store.reading() as tx:
        found = (table.find(tx, id) for table in (voiceprints, digit_templates))
        return (*(one and one.template.decode() for one in found), pins.find(tx, id))


def claim(home, id, heard):
    """Log a call that leaves `heard` as its ID, its recording and its fingerprint."""
    verdict = Verdict(customer=id, call=heard, line="test", caller_id="5550100", at=home.now())
    with home.store.writing() as tx:
        serial = calls.save(tx, verdict)
        outbox.add(tx, serial, home.now())
        recordings.add(tx, serial, id, heard.encode(), home.now())
        fingerprints.add(tx, id, heard.encode(), call=serial, factor="phrase", kind="owner", keep=3)


def challenge(home, id):
    with home.store.writing() as tx:
        challenges.delete(tx, id)
        challenges.add(tx, id, Challenge("38160", home.now()))


def fill(home, id, name=""):
    """A customer with a row in every sealed table."""
    enrol(home, id, name=name)
    claim(home, id, uuid4().hex)
    challenge(home, id)
    Customers(home).new_code(id)


def unsealed(home):
    """All that is sealed, by table. It raises if any of it does not open."""
    with home.store.reading() as tx:
        return {
            table.name: sorted(
                (row.customer, tx.vault.unseal(row.sealed, table.name, row.customer))
                for row in tx.sql.execute(table.select())
            )
            for table in SEALED
        }


def accepts(home, take=6):
    return Verifier(home).verify("007", audio(synthetic("owner")[take])).accepted


def sealed_values(home):
    with home.store.reading() as tx:
        return [row.sealed for table in SEALED for row in tx.sql.execute(table.select())]


def on_disk(home, values):
    """Whether any stretch of these values is in any file of the home."""
    disk = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    stretches = [value[at : at + 24] for value in values for at in range(0, len(value) - 24, 999)]
    return any(stretch in disk for stretch in stretches if len(set(stretch)) > 8)


def killed_at(function, *command, call=1):
    """Run a command, and kill it as it calls a function for the first time, or a later one."""
    program = f"""
import itertools, os, pkgutil, unittest.mock, voiceline.ivr.cli
real, calls = pkgutil.resolve_name({function!r}), itertools.count(1)
def die(*args, **options):
    return os.kill(os.getpid(), 9) if next(calls) == {call} else real(*args, **options)
with unittest.mock.patch({function!r}, die):
    voiceline.ivr.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", program, *command], timeout=PATIENCE)
    assert done.returncode == -signal.SIGKILL


@contextmanager
def listening(name, listener):
    """To one of SQLAlchemy's events."""
    event.listen(Engine, name, listener)
    try:
        yield
    finally:
        event.remove(Engine, name, listener)
