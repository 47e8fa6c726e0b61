"""Whole calls by people with ordinary habits: who gets in, and how long it takes.

    python -m scripts.bench.habits [PART ...] [--size N] [--half tune|report] [--seed N] [--jobs 2]

The parts are each, mixed, strangers, recordings and seconds; the middle three use `field` lines.
Every caller keys a four-digit ID, says the phrase and the digits, and knows the PIN.
Each part is a function that takes a `Sample` and yields `Figure`s.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from scripts.bench.tables import row, table
from scripts.rigs.people import WordForWord, chatter, people
from scripts.rigs.strings import drawn, seeded
from voiceline import (
    Customers,
    Early,
    Habits,
    InputError,
    LineModel,
    Settings,
    Simulator,
    SlowKeys,
    Speaker,
    TalkOver,
)

PIN = "83914"
AT_ONCE = 60  # seconds early: as soon as the caller knows what to say


class Figure(NamedTuple):
    name: str
    value: float
    """How many of the calls were accepted, or else their mean seconds."""

    calls: int
    reasons: Counter
    target: str


@dataclass(frozen=True)
class Sample:
    size: int | None = None
    """Calls for each figure. Each part has its own default."""

    half: str | None = None
    """The halves, tune and report, share no speaker and no timing."""

    seed: int = 0


# A habit is some arguments of `Habits` and of `LineModel`, with `early` and `slow_id` in seconds.
EACH = {
    "None": {},
    "Pauses 1.2 s among the digits": {"pause": 1.2},
    "Starts 0.5 s before the tone ends": {"early": 0.5},
    "Says um first": {"filler": 0.45, "gap": 0.3},
    "Says a long um, then pauses": {"filler": 0.9, "gap": 1.3},
    "Starts the digits over": {"start_over": 2},
    "Says the phrase twice": {"twice": True, "gap": 0.5},
    "Echo of the prompt, 900 ms late": {"echo_db": 15, "echo_ms": 900},
    "Noise gate, 130 ms late": {"gate_ms": 130},
    "Talk 15 dB down": {"background_db": 15},
    "Gain control of 12 dB": {"gain_control_db": 12, "snr_db": 30},
    "Pauses 3.5 s in the ID": {"slow_id": 3.5},
    "Keys the digits, then says them": {"key_digits": True},
    "Keys the PIN 0.5 s after the digits": {"pin_ahead": PIN, "gap": 0.5},
}
MIXED = (
    {"pause": (0.6, 2.0), "pause_after": [1, 2, 3, 4]},
    {"early": (0.1, 1.5)},
    {"filler": (0.3, 1.0)},
    {"start_over": [1, 2, 3]},
    {"twice": [True]},
    {"echo_db": (12, 30), "echo_ms": (50, 1000)},
    {"gate_ms": (30, 150)},
    {"background_db": (15, 25)},
    {"gain_control_db": (4, 14)},
    {"slow_id": (1.5, 4.5)},
    {"key_digits": [True]},
    {"pin_ahead": [PIN]},
)
"""A tuple is a range and a list is a choice. A caller has two of these on average."""


def each(sample, only=""):
    """Each habit whose name holds `only`, on a good line."""
    with installation(sample, people(sample.half, "arabic")[: sample.size]) as (simulator, owners):
        for name, habit in EACH.items():
            if only.lower() in name.lower():
                calls = (
                    place(simulator, id, voice.afresh(), habit, LineModel(), sample.seed + int(id))
                    for id, voice in owners
                )
                yield accepted(name, calls, "28 of 30")


def mixed(sample):
    with installation(sample, people(sample.half), LineModel.random) as (simulator, owners):

        def call(number):
            rng, (id, voice) = seeded("mixed", sample.half, sample.seed, number), next(turns)
            caller = voice.afresh(number // len(owners))
            return place(
                simulator, id, caller, mixture(rng, sample.half), LineModel.random(rng), rng
            )

        turns = cycle(owners)
        yield accepted("Habits mixed", map(call, range(sample.size or 360)), "95 %")


def strangers(sample):
    """They speak the owner's language, half of them have habits, and none is a customer."""
    for corpus, share in ("arabic", 0.9), ("english", 0.1):
        everyone = people(sample.half, corpus)
        with installation(sample, everyone[::2], LineModel.random) as (simulator, owners):
            calls = []
            for number in range(max(1, round(share * (sample.size or 3000)))):
                rng = seeded("strangers", corpus, sample.half, sample.seed, number)
                id, stranger = pick(rng, owners)[0], pick(rng, everyone[1::2])
                habit = mixture(rng, sample.half) if number % 2 else {}
                caller = stranger.afresh(number // 2)
                calls.append(place(simulator, id, caller, habit, LineModel.random(rng), rng))
        yield accepted(f"Strangers who know the PIN, {corpus.title()}", calls, "0.1 %")


def recordings(sample):
    """Of takes that the service has never heard, played by someone who knows the PIN."""
    kinds = {
        "one string": lambda rng: [drawn(rng)],
        "all ten digits": lambda rng: [drawn(rng, 10)],
        "three strings in a row": lambda rng: [drawn(rng) for _ in range(3)],
    }
    with installation(sample, people(sample.half), LineModel.random) as (simulator, owners):
        for name, draw in kinds.items():
            calls = []
            for number in range(sample.size or 1000):
                rng = seeded(name, sample.half, sample.seed, number)
                id, voice = pick(rng, owners)
                player = WordForWord(voice.afresh(number), partial(draw, rng))
                calls.append(place(simulator, id, player, {}, LineModel.random(rng), rng))
            yield accepted(f"A recording of the owner: {name}", calls, "0.2 %")


def seconds(sample):
    """In the demo's voice. A call that fails is in the reasons, and makes the mean NaN."""
    seeds, owner = range(sample.seed, sample.seed + (sample.size or 10)), Speaker.synthetic("owner")
    with Simulator(Settings(pin=True)) as simulator:
        simulator.enrol("1976", owner, pin=PIN)
        call = partial(simulator.call, keep=False)
        hasty = (Early(Habits(owner.afresh(), pin_ahead=PIN), AT_ONCE) for _ in seeds)
        calls = [call(TalkOver("1976#", 0), next(hasty), f"{PIN}#", seed=n) for n in seeds]
        yield timed("Seconds to the verdict, never waiting", calls, "match", "15 s")
        calls = [call("1976#", owner.afresh(), f"{PIN}#", seed=n) for n in seeds]
        yield timed("Seconds to the verdict, hearing each prompt out", calls, "match", "24 s")

    def enrolment(seed):
        with Simulator(Settings(pin=True)) as simulator:
            code = Customers(simulator.home).add("1976").digits
            steps = "*", "1976#", f"{code}#", "1", Speaker.synthetic("owner"), *[f"{PIN}#"] * 2
            return simulator.call(*steps, seed=seed)

    yield timed("Seconds to enrol, with a PIN", [*map(enrolment, seeds)], "enrolled", "100 s")


@contextmanager
def installation(sample, voices, line=lambda _: LineModel()):
    """A simulator, and its customers as (ID, voice). A refused enrolment is tried on a new line."""
    with Simulator(Settings(pin=True)) as simulator:
        owners = []
        for number, voice in enumerate(voices):
            id, rng = str(1001 + number), seeded("enrol", sample.seed, number)
            for _ in range(3):
                try:
                    simulator.enrol(id, own := voice.afresh(), pin=PIN, line=line(rng), seed=number)
                    break
                except InputError:
                    continue  # after the third, their calls count as `not_enrolled`
            owners.append((id, own))
        yield simulator, owners


def mixture(rng, half):
    def draw(values):
        if isinstance(values, list):
            return pick(rng, values)
        # Each range is cut in ten, and the halves take the pieces in turn.
        piece = pick(rng, {"tune": range(0, 10, 2), "report": range(1, 10, 2)}.get(half, range(10)))
        return float(np.interp(piece + rng.random(), (0, 10), values))

    habits = [habit for habit in MIXED if rng.random() < 2 / len(MIXED)]
    drawn = {name: draw(values) for habit in habits for name, values in habit.items()}
    return drawn | {"gap": draw((0.2, 1.3))}


def place(simulator, id, voice, habit, line, seed):
    """The verdict of a call that leaves no trace. `seed` may be a generator to draw one from."""
    habit = dict(habit)
    on_line = {name: habit.pop(name) for name in [*habit] if hasattr(line, name)}
    line = replace(line, **on_line, background=chatter() if "background_db" in on_line else None)
    early, slow_id = habit.pop("early", None), habit.pop("slow_id", 0)
    caller = Habits(voice, **habit)
    tries = [caller if early is None else Early(caller, early), f"{PIN}#"] * 2
    seed = seed if isinstance(seed, int) else int(seed.integers(1 << 31))
    keys = SlowKeys(f"{id}#", slow_id)
    return simulator.call(keys, *tries, line=line, seed=seed, keep=False).verdict


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def accepted(name, verdicts, target):
    reasons = Counter(str(verdict.reason) for verdict in verdicts)
    return Figure(name, reasons["match"], reasons.total(), reasons, target)


def timed(name, calls, wanted, target):
    """To the start of the last prompt, which gives the verdict."""
    reasons = Counter(str(call.verdict.reason) for call in calls)
    times = [[at for at, who, _ in call.transcript if who == "service"][-1] for call in calls]
    mean = float(np.mean(times)) if reasons.keys() == {wanted} else float("nan")
    return Figure(name, mean, len(calls), reasons, target)


PARTS = {part.__name__: part for part in (each, mixed, strangers, recordings, seconds)}


def figures(name, sample, only=""):
    return each(sample, only) if name == "each" else PARTS[name](sample)


def listed(*arguments):
    return list(figures(*arguments))


def show(figure):
    value, calls = figure.value, figure.calls
    result = f"{value} in, {100 * value / calls:.3g} %" if isinstance(value, int) else value
    reasons = ", ".join(f"{count} {reason}" for reason, count in figure.reasons.most_common())
    row(figure.name, result, str(calls), figure.target, reasons)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--size", type=int, help="calls for each figure")
    parser.add_argument("--half", choices=("tune", "report"), help="of the speakers and timings")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a word in the names of the habits for `each`")
    parser.add_argument("--jobs", type=int, default=1, help="parts to run at once")
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}; there are {', '.join(PARTS)}")
    sample, names = Sample(given.size, given.half, given.seed), given.parts or list(PARTS)
    table("Callers with habits", "Result | Calls | Target | Reasons")
    with ProcessPoolExecutor(given.jobs) as pool:
        run = partial(pool.map, listed) if given.jobs > 1 else partial(map, figures)
        for part in run(names, cycle([sample]), cycle([given.only])):
            for figure in part:
                show(figure)


if __name__ == "__main__":
    main()
