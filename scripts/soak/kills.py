"""Kill a process with signal 9 while it migrates, enrols and verifies, and check what is left.

    python -m scripts.soak.kills [KILLS]

Every third kill lands in a new home, whose migration takes up most of the time before it.
"""

import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NoReturn

from sqlalchemy import text

from scripts.rigs.voices import ENROLMENT_DIGITS, Person, audio
from voiceline import Customers, Home, Verifier
from voiceline.ivr.admin.doctor import examine
from voiceline.store import calls, fingerprints

ENROLMENT = {"phrase": 5, "digits": len(ENROLMENT_DIGITS)}
"""How many takes it has of each."""


def enrol_and_claim(verifier: Verifier, customer: str, say: Callable[..., None]) -> None:
    owner, stranger = map(Person.synthetic, ("owner", "stranger"))
    say("enrolling")
    owner.enrol(verifier, customer)
    say("enrolled", customer)
    for person in owner, stranger, owner, stranger, stranger:
        say("verifying")
        digits = audio(person.say(verifier.challenge(customer)))
        verdict = verifier.verify(customer, audio(person.say()), digits=digits)
        say("verified", verdict.call, verdict.decision)


def work(folder: Path, round: int, acknowledgements: int) -> NoReturn:
    """Say what is about to be done, and what has been, until killed."""

    def say(*words: object) -> None:
        os.write(acknowledgements, f"{' '.join(map(str, words))}\n".encode())

    say("opening")
    verifier = Verifier(Home(folder))
    Customers(verifier.home).search()
    for number in count():
        enrol_and_claim(verifier, f"{round}{number:03}", say)


def killed_at_work(folder: Path, round: int, seconds: float) -> list[list[str]]:
    ours, theirs = os.pipe()
    if not (child := os.fork()):
        try:
            work(folder, round, theirs)
        finally:
            os._exit(1)
    os.close(theirs)
    with os.fdopen(ours) as said:
        first = said.readline()
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the worker failed by itself"
        return [line.split() for line in (first, *said)]


def check(folder: Path, said: list[list[str]]) -> None:
    with Home(folder) as home:
        everyone = {customer.id: customer for customer in Customers(home).search()}
        with home.store.reading() as tx:
            assert tx.sql.scalar(text("PRAGMA integrity_check")) == "ok"
            for what, *about in said:
                if what == "enrolled":
                    assert about[0] in everyone, "an acknowledged enrolment was lost"
                if what == "verified":
                    assert calls.find(tx, about[0]).decision == about[1], "a verdict was lost"
            for id, customer in everyone.items():
                log = "".join(verdict.decision[0] for verdict in calls.search(tx, customer=id))
                assert customer.enrolled_at, "a customer was left without a voiceprint"
                assert customer.has_digits, "a customer was left without digits"
                assert customer.failures == len(log.split("a")[0]), "the log and the count differ"
                for factor, takes in ENROLMENT.items():
                    kept = fingerprints.of(tx, id, factor)
                    assert len(kept) == takes + len(log), "a take was forgotten"


def main(kills: int = 200) -> None:
    rng, moments = random.Random(1976), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        # Once in full, so that the workers inherit warm kernels, and to time this machine.
        with Home(Path(scratch, "warm")) as home:
            assert all(finding.ok for finding in examine(home))
            enrol_and_claim(Verifier(home), "1", lambda *_: None)
        began = time.perf_counter()
        with Home(Path(scratch, "timed")) as home:
            Customers(home).search()
            opening = time.perf_counter() - began
            enrol_and_claim(Verifier(home), "1", lambda *_: None)
            working = time.perf_counter() - began

        for round in range(kills):
            folder = Path(scratch, str(round // 3))
            seconds = rng.uniform(0, working if round % 3 else 1.5 * opening)
            said = killed_at_work(folder, round, seconds)
            moments[next(what for what, *_ in reversed(said) if what.endswith("ing"))] += 1
            check(folder, said)
    print(f"{kills} kills lost nothing:", ", ".join(f"{n} {what}" for what, n in moments.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
