"""Ways to drive the product as its users do."""

import asyncio
import logging
import os
import re
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import soundfile

from scripts.rigs.server import COMMAND, PATIENCE, SEEDED
from scripts.rigs.voices import ENROLMENT_DIGITS, audio, synthetic
from voiceline import Verifier
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.prompts.catalogue import shipped
from voiceline.prompts.texts import shipped_texts
from voiceline.store.schema import metadata

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)

DOCS = Path(__file__).parents[1] / "docs"


class Clock:
    """Stands still until a test moves it, so that no slow machine can outlast a lock-out."""

    def __init__(self):
        self._now = datetime.now(UTC)

    def __call__(self):
        return self._now

    def advance(self, **time):
        self._now += timedelta(**time)


def voiceline(*args, **options):
    """Run a command in its own process. Its stderr is the same whether or not it had to compile."""
    command = [*COMMAND, *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    done.stderr = "".join(messages(done.stderr.splitlines(keepends=True)))
    return done


def messages(stderr):
    """Its lines, without those that only a cold cache brings."""
    return (line for line in stderr if not line.startswith("compiling numerical code"))


def script(name, *args):
    """The output of one of the project's scripts, which must succeed."""
    command, root = [sys.executable, "-m", f"scripts.{name}", *args], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def enrol_with_digits(home, id, speaker, phrases=None, **options):
    """From files. The phrase is the synthetic owner's first five takes, unless others are given."""
    takes = [audio(take) for take in phrases or synthetic("owner")[:5]]
    digits = {string: audio(speaker.say(string)) for string in ENROLMENT_DIGITS}
    Verifier(home).enrol(id, takes, digits=digits, **options)


def phone(service, *moves, seed=0):
    """Place a call over the loopback line, and give its verdict."""
    return asyncio.run(service.answer(Loopback(Caller(moves, LineModel(), seed))))


def logs_by_pin(caplog, call):
    """The lines logged during `call(pin)`, for two PINs with no digit in common.

    No key has leaked if the two sets are equal. How often a line comes is a matter of timing.
    """
    for library in "alembic", "numba":  # which have something to say the first time only
        caplog.set_level(logging.WARNING, library)
    caplog.set_level(logging.DEBUG)
    logs = []
    for pin in "83914", "50627":
        caplog.clear()
        call(pin)
        logged = (f"{r.getMessage()} {getattr(r, 'fields', '')}" for r in caplog.records)
        logs.append({re.sub(r"[0-9a-f-]{36}", "CALL", line).strip() for line in logged})
    return logs


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def dump(home):
    """Every row in the store."""
    with home.store.reading() as tx:
        return {
            name: sorted(map(tuple, tx.sql.execute(table.select())), key=repr)
            for name, table in metadata.tables.items()
        }


def with_an_agent(path, number):
    """A call in which a stranger reads the phrase out in channel 1, and the owner says it in 2."""
    agent = audio(synthetic("stranger")[0], number).samples
    owner = audio(synthetic("owner")[number]).samples
    soundfile.write(path, np.c_[np.r_[agent, 0 * owner], np.r_[0 * agent, owner / 2]], 8000)
    return path


def record_language(home, code, speed=1.2):
    """As an operator's own recordings: the English ones at another speed, so that none matches."""
    folder = home.prompts_folder / code
    folder.mkdir(parents=True, exist_ok=True)
    for name in shipped_texts().prompts:
        soundfile.write(folder / f"{name}.wav", shipped(name), round(8000 * speed))
    return folder


def blocks(page, kind):
    """The code of one kind on a page, which is a path or the name of one in docs/."""
    file = page if isinstance(page, Path) else DOCS / f"{page}.md"
    return re.findall(rf"```{kind}\n(.*?)```", file.read_text(), re.S)


def activated():
    """The environment of a shell in which this Python is the active one."""
    return os.environ | {"PATH": f"{SEEDED}:{Path(sys.executable).parent}:{os.environ['PATH']}"}


def shell(commands, folder):
    """Run commands as a manual gives them, and give what they print."""
    options = {"cwd": folder, "env": activated(), "timeout": 3 * PATIENCE}
    done = subprocess.run(["sh", "-ec", commands], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
