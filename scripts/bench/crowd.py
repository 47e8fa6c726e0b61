"""What calls.py and sip.py share: real callers, and a service under measurement."""

import asyncio
import multiprocessing
import os
import shutil
import tempfile
import time
from typing import NamedTuple

import numpy as np
import psutil

from scripts.rigs.voices import PIN, Person, real, real_words
from voiceline import Home, Simulator, Speaker, Verifier
from voiceline.dsp.audio import Samples
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.messages import Reply
from voiceline.ivr.dialogue.table import TRIES
from voiceline.ivr.settings import changed
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.digits import REPEATS
from voiceline.store.calls import Verdict

SPEAKERS, ENROLMENT = 30, 5
PHRASES = "arabic/a", "arabic/b", "arabic/c", "arabic/d"
CUSTOMERS = {
    f"{100 * (p + 1) + speaker}": (speaker, phrase)
    for p, phrase in enumerate(PHRASES)
    for speaker in range(1, SPEAKERS + 1)
}


class Rehearsal(NamedTuple):
    verdict: Verdict
    side: Samples
    seconds: float
    """Of CPU time, the simulated caller's included."""


class SameDigits(Circumstances):
    """A rehearsed caller cannot listen, so every call asks for what the rehearsal did."""

    def draw_digits(self):
        return "25903"


def enrol_crowd(folder, *, pin=True):
    with Home(folder) as home:
        verifier = Verifier(home)
        for customer, who in CUSTOMERS.items():
            Person.real(*who).enrol(verifier, customer, pin=PIN if pin else None)


def rehearse(folder, count):
    """Make calls one at a time, claiming each customer in turn. One in four is a stranger's."""

    async def call(service, number):
        lap, place = divmod(number, len(CUSTOMERS))
        customer, (speaker, phrase) = list(CUSTOMERS.items())[place]
        if (lap + place) % 4 == 3:
            speaker = (speaker + lap) % SPEAKERS + 1
        words = {digit: _fresh(own[REPEATS:], lap) for digit, own in real_words(speaker).items()}
        person = Speaker(_fresh(real(speaker, phrase)[ENROLMENT:], lap), words)
        steps = f"{customer}#", *[person, f"{PIN}#"] * TRIES
        line = Loopback(simulator.caller(steps, seed=number))
        began = time.process_time()
        verdict = await service.answer(line)
        seconds = time.process_time() - began
        return Rehearsal(verdict, line.sides[:, 0].copy(), seconds)

    async def calls(service):
        return [await call(service, number) for number in range(count)]

    with Home(_copy_of(folder)) as home, Simulator(home) as simulator:
        return asyncio.run(calls(_service(home)))


def report_agreement(rehearsals, verdicts):
    """`verdicts` are in the rehearsals' order, with None for a call that was lost."""
    pairs = [(r.verdict, crowded) for r, crowded in zip(rehearsals, verdicts, strict=False)]
    keyed = [(a, b) for a, b in pairs if b is not None and a.customer == b.customer]
    same = [(a, b) for a, b in keyed if (a.decision, a.reason) == (b.decision, b.reason)]
    shift = np.max([abs(a.score - b.score) for a, b in same if a.score and b.score], initial=0)
    print(
        f"{len(pairs)} calls: {len(keyed)} with the ID and {len(same)} with the verdict "
        f"that they had alone; scores differ by at most {shift:.3f}"
    )
    for pair in [pair for pair in pairs if pair not in same][:5]:
        print("  alone, then crowded:", *map(_briefly, pair))


def _briefly(verdict):
    return None if verdict is None else (verdict.customer, verdict.reason, verdict.score)


class Measured:
    """A service in a process of its own. Its figures are there once the block is left."""

    def __init__(self, folder, make_line, calls):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(folder, make_line, calls, theirs), daemon=True
        )
        self._process.start()
        theirs.close()

    def __enter__(self):
        self.port = self._pipe.recv()
        return self

    def __exit__(self, *_):
        self._pipe.send("stop")
        self.verdicts, self.judgements, self.peak, self.cpu, self.memory = self._pipe.recv()
        self._process.join()

    def report_cost(self, call_seconds):
        print(
            f"{self.peak} calls at once, {self.memory / 1e6:.0f} MB at most, "
            f"{100 * self.cpu / call_seconds:.3f} % of a core for each call"
        )


def _fresh(takes, lap):
    """One for this lap's first try, and then those that the first laps do not need."""
    return [takes[n % len(takes)] for n in (lap, -1, -2, -3)]


def _service(home):
    service = Service(home)
    service.backend = DialogueBackend(home, SameDigits())
    return service


def _copy_of(folder):
    return shutil.copytree(folder, tempfile.mkdtemp(dir=folder.parent), dirs_exist_ok=True)


def _serve(folder, make_line, calls, pipe):
    verdicts, judgements, peak, memory = [], [], 0, 0

    def watch(call):
        nonlocal peak
        peak = max(peak, len(service.calls))
        if call.ended:
            verdicts.append(call.verdict)
        elif isinstance(call.event, Reply):
            judgements.append((call.verdict.call, call.heard, time.monotonic()))

    async def run():
        nonlocal memory
        line = make_line(home.settings.max_calls)
        async with service.running([line]):
            pipe.send(line.address.port)
            began = time.process_time()
            while not pipe.poll():
                memory = max(memory, psutil.Process().memory_info().rss)
                await asyncio.sleep(0.5)
        pipe.send((verdicts, judgements, peak, time.process_time() - began, memory))

    with Home(_copy_of(folder)) as home:
        home.settings = changed(home.settings, max_calls=2 * calls)  # room for those hanging up
        service = _service(home)
        service.watchers.append(watch)
        asyncio.run(run())
