"""Consecutive calls through the modem emulator, most of them with a fault.

    python -m scripts.soak.modem [--calls 200] [--dialect usr] [--seed 0]

The service, the line and the pty are real, and the settings are the defaults. The clock skips
waiting, and the voices are the demo's synthetic ones. Exits with 1 if anything went wrong.
"""

import argparse
import gc
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from scripts.rigs.modem import rigged, run
from scripts.rigs.voices import Person, by_ear
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.modem.port import now
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.choices import Fault, Keys, Maker, Sign
from voiceline.hardware.simulation.modem.dialects import DIALECTS
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.calls.service import Service
from voiceline.ivr.home import Home

CUSTOMER = "1100"
GRAVE = Fault.REFUSE, Fault.STALL, Fault.RESET, Fault.UNPLUG
MOST_GROWTH = 5  # megabytes, from a quarter of the way through to the end


def resources():
    gc.collect()
    process = psutil.Process()
    return process.memory_info().rss / 1e6, process.num_fds()


def complaint(who, fault, dialect, verdict):
    if verdict.accepted and (who != "owner" or verdict.customer != CUSTOMER):
        return "a wrong accept"
    if fault in GRAVE or fault is Fault.OVERRUN:  # which can lose a key or part of a take
        return None
    if verdict.customer != CUSTOMER:
        # The line hears no key while it waits for an OK that this modem does not send.
        deaf = fault is Fault.STOP_RECORDING and not dialect.ok_after_recording
        return None if deaf else "a misread ID"
    return "the owner was turned away" if who == "owner" and not verdict.accepted else None


async def soak(folder, dialect, calls, seed):
    """Print what happened, and give the list of what should not have."""
    rng = random.Random(seed)
    outcomes, faults, problems, readings = Counter(), Counter(), [], []
    with Home(folder / "home") as home:
        service = Service(home)
        async with rigged(service, folder / "modem", dialect) as rig:
            for number in range(calls):
                # Afresh, or a lock-out and the check for reused takes would do the rejecting.
                owner = Person.synthetic("owner")
                owner.enrol(service.verifier, CUSTOMER)
                moves = {
                    "owner": by_ear(owner.say),
                    "recording": by_ear(owner.play_back),
                    "stranger": by_ear(Person.synthetic("stranger").say),
                    "quitter": [None],
                }
                who, fault = rng.choice(list(moves)), rng.choice([None, *Fault])
                verdict = await rig.phone(
                    caller=Caller([f"{CUSTOMER}#", *moves[who]], LineModel(), number),
                    keys=rng.choice(list(Keys)),
                    sign=rng.choice(list(Sign)),
                    fault=fault,
                    fault_at=rng.uniform(0, 28),
                )
                Customers(home).delete(CUSTOMER)
                outcomes[who, verdict.decision] += 1
                faults[fault or "none"] += 1
                if problem := complaint(who, fault, dialect, verdict):
                    problems.append(f"call {number} ({who}, {fault}): {problem}: {verdict}")
                if number in (calls // 4, calls - 1):
                    await rig.phone(None)  # a line that answers is ready, with its port open
                    readings.append(resources())
            status = rig.line.status
    (memory, descriptors), (last_memory, last_descriptors) = readings[0], readings[-1]
    print("faults:", ", ".join(f"{name} {count}" for name, count in sorted(faults.items())))
    for (who, decision), count in sorted(outcomes.items()):
        print(f"{who:10}{decision:11}{count:4}")
    print(f"line {status} after {now() / 60:.0f} minutes of its clock")
    print(f"memory {memory:.1f} -> {last_memory:.1f} MB")
    print(f"descriptors {descriptors} -> {last_descriptors}")
    checks = {
        "the line is not ready": status != "ready",
        "memory grew": last_memory - memory > MOST_GROWTH,
        "descriptors leaked": last_descriptors > descriptors,
    }
    return problems + [problem for problem, failed in checks.items() if failed]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--dialect", type=Maker, choices=list(Maker), default=Maker.CONEXANT)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.basicConfig(level=logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        soaking = soak(Path(folder), DIALECTS[options.dialect], options.calls, options.seed)
        problems = run(soaking, seconds=600 * options.calls)
    print(f"{time.process_time():.0f} s of CPU", *problems, sep="\n")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
