"""Run simulated calls through one service, and watch its memory, threads and descriptors.

    python -m scripts.soak.calls [CALLS]

The voices are synthetic. Each customer enrols by telephone with digits, is called upon in seven
ways, and is later deleted, so that every kind of call recurs and the store stays one size.
"""

import asyncio
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice

import psutil

from scripts.rigs.voices import Person, audio, by_ear, synthetic
from voiceline import Customers, Home, Settings
from voiceline.dsp.audio import Samples
from voiceline.hardware.simulation.caller import Caller, Move
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service

CUSTOMERS = 10
MOST_GROWTH = 10  # MB, from the first tenth of the calls to the last


def answers(say: Callable[[str], Samples]) -> list[Move]:
    return by_ear(lambda digits: audio(say(digits)).samples)


def calls(customers: Customers) -> Iterator[tuple[str, list[Move]]]:
    """The reason that each call should end with, and what its caller does."""
    heard = audio(synthetic("owner")[5]).samples
    too_loud = (30 * heard).clip(-1, 1)
    for number in count():
        keys, owner, stranger = f"{number}#", *map(Person.synthetic, ("owner", "stranger"))
        yield "enrolled", [f"*{keys}{customers.add(str(number)).digits}#1", *answers(owner.say)]
        for _ in range(4):
            yield "hung_up", [keys, None]
            yield "unknown_customer", [f"0{keys}", heard, None]
        yield "mismatch", [keys, *answers(stranger.say)]
        yield "match", [keys, *answers(owner.say)]
        yield "reused", [keys, heard, None]
        yield "wrong_digits", [keys, *answers(owner.play_back)[:2], None]
        yield "match", [keys, too_loud, *answers(owner.say)]
        if number >= CUSTOMERS:
            customers.delete(str(number - CUSTOMERS))


async def soak(home: Home, total: int) -> None:
    service, process, script = Service(home), psutil.Process(), calls(Customers(home))
    readings, wrong = [], Counter()
    print("calls  MB  threads  descriptors")
    for tenth in range(1, 11):
        for expected, moves in islice(script, total // 10):
            verdict = await service.answer(Loopback(Caller(moves)))
            if verdict.reason != expected:
                wrong[expected, verdict.reason] += 1
        readings.append((process.memory_info().rss >> 20, process.num_threads(), process.num_fds()))
        print(tenth * total // 10, *readings[-1], sep="  ", flush=True)
    memory, threads, descriptors = (b - a for a, b in zip(readings[0], readings[-1], strict=True))
    if wrong or memory > MOST_GROWTH or threads > 2 or descriptors > 2:
        sys.exit(f"not flat, or wrong verdicts: {dict(wrong)}")
    print("flat, with every verdict right")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Home(folder, Settings(record_calls=True)) as home:
        asyncio.run(soak(home, int(sys.argv[1]) if sys.argv[1:] else 20_000))
