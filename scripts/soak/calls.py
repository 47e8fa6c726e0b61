"""Run simulated calls through one service, and watch its memory, threads and descriptors.

    python -m scripts.soak.calls [CALLS]

The voices are synthetic. Each customer enrols by telephone with digits and a PIN, is called upon
in six ways, and is later deleted, so that every kind of call recurs and the store stays one size.
"""

import asyncio
import logging
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import psutil

from scripts.rigs.voices import PIN, synthetic
from voiceline import Customers, HangUp, Settings, Simulator, Speaker
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.simulation.simulator import Step

CUSTOMERS = 10
MOST_GROWTH = 10  # MB, from the first tenth of the calls to the last


def calls(customers: Customers) -> Iterator[tuple[str, list[Step]]]:
    """The reason that each call should end with, and what its caller does."""
    heard, pin = synthetic("owner")[5], f"{PIN}#"
    too_loud = (30 * synthetic("owner")[0]).clip(-1, 1)
    for number in count():
        keys, owner, stranger = f"{number}#", *map(Speaker.synthetic, ("owner", "stranger"))
        yield "enrolled", [f"*{keys}{customers.add(str(number)).digits}#1", owner, pin, pin]
        for _ in range(4):
            yield "hung_up", [keys, HangUp()]
            yield "unknown_customer", [f"0{keys}", heard, HangUp()]
        yield "mismatch", [keys, stranger, pin, stranger, pin]
        # One accept only: the owner has three fresh takes, and now and then needs a second try.
        yield "match", [keys, too_loud, owner, pin, owner, pin]
        yield "reused", [keys, heard, HangUp()]
        yield "wrong_digits", [keys, owner.say(), owner.say("11225"), pin, HangUp()]
        if number >= CUSTOMERS:
            customers.delete(str(number - CUSTOMERS))


async def soak(simulator: Simulator, total: int) -> None:
    home = simulator.home
    service, process, script = Service(home), psutil.Process(), calls(Customers(home))
    readings, wrong = [], Counter()
    # By chance the pool may start a second thread, whose own heap would look like a leak.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    print("calls  MB  threads  descriptors")
    for tenth in range(1, 11):
        for expected, moves in islice(script, total // 10):
            verdict = await service.answer(Loopback(simulator.caller(moves)))
            if verdict.reason != expected:
                wrong[expected, verdict.reason] += 1
        readings.append((process.memory_info().rss >> 20, process.num_threads(), process.num_fds()))
        print(tenth * total // 10, *readings[-1], sep="  ", flush=True)
    memory, threads, descriptors = (b - a for a, b in zip(readings[0], readings[-1], strict=True))
    if wrong or memory > MOST_GROWTH or threads > 2 or descriptors > 2:
        sys.exit(f"not flat, or wrong verdicts: {dict(wrong)}")
    print("flat, with every verdict right")


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)  # every recording that it plays raises an alert
    with Simulator(Settings(record_calls=True)) as simulator:
        asyncio.run(soak(simulator, int(sys.argv[1]) if sys.argv[1:] else 20_000))
