"""How many times real time a simulated call runs, with digits and without.

    python -m scripts.bench.simulator [--calls 100]

The time is that of the CPU in `Simulator.call`: the caller, the line, the service and its store.
"""

import argparse
import time
from collections import Counter

from scripts.rigs.voices import real, real_words
from voiceline import Settings, Simulator, Speaker
from voiceline.dsp.audio import RATE

SPEAKERS, PHRASE = 10, "arabic/a"


def measure(calls, *, digits):
    people = [Speaker(real(n, PHRASE), real_words(n)) for n in range(1, SPEAKERS + 1)]
    heard, reasons = 0, Counter()
    with Simulator(Settings(challenge=digits)) as simulator:
        for n, person in enumerate(people):
            simulator.enrol(f"{100 + n}", person)
        simulator.call("100#", people[0].afresh(), keep=False)  # loads what a first call needs
        began = time.process_time()
        for number in range(calls):
            lap, n = divmod(number, SPEAKERS)
            call = simulator.call(f"{100 + n}#", people[n].afresh(lap), keep=False)
            heard += len(call.sides) / RATE
            reasons[call.verdict.reason] += 1
        spent = time.process_time() - began
    print(
        f"{'With' if digits else 'Without'} digits: {heard / spent:,.0f} times real time, "
        f"{1000 * spent / calls:.1f} ms for a call of {heard / calls:.1f} s; {dict(reasons)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=100)
    calls = parser.parse_args().calls
    measure(calls, digits=True)
    measure(calls, digits=False)


if __name__ == "__main__":
    main()
