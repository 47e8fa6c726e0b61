"""Measure whole calls, and mistakes in the digits, for docs/accuracy.md.

python -m scripts.bench.digits [--left-out FOLDER]        # as scripts/bench/errors.py has it
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from scripts.bench.digit_calls import accepted_at, scores_of_calls
from scripts.bench.trials import LeftOut
from scripts.rigs.conditions import corpus_of, field
from scripts.rigs.strings import PACES, Talker, drawn, seeded, words
from voiceline.dsp.engines.digits import Digits


def percent(flags):
    return f"{100 * np.mean(flags):.2f} % of {len(flags)}"


def whole_calls(phrase_engine, calls):
    for strictness in "lenient", "standard", "strict":
        for (company, kind), scores in sorted(calls.items(), reverse=True):
            tries = np.array([accepted_at(phrase_engine, call, strictness) for call in scores])
            print(
                f"{strictness}, {'among others' if company else 'alone'}, {kind}: accepted"
                f" {percent(tries > 0)}; at the first try {100 * np.mean(tries == 1):.2f} %"
            )


def near_misses(asked, rng):
    """What might be said in place of the digits asked for."""
    spare, at = [d for d in drawn(rng, 10) if d not in asked], rng.integers(4)
    anywhere, among = rng.integers(5), rng.integers(6)
    return {
        "the right digits": asked,
        "one digit wrong": asked[:anywhere] + spare[0] + asked[anywhere + 1 :],
        "two swapped": asked[:at] + asked[at + 1] + asked[at] + asked[at + 2 :],
        "one left out": asked[:anywhere] + asked[anywhere + 1 :],
        "one too many": asked[:among] + spare[0] + asked[among:],
        "all ten, with the five together": "".join([*spare[:at], asked, *spare[at:]]),
        "other digits": drawn(rng),
    }


def mistakes(engines, speaker, rng):
    """Whether words pass, and whether an enrolment's odd string is named, on `field` lines."""
    others = [s for s in words() if corpus_of(s) == corpus_of(speaker) and s != speaker]
    stranger, pace, line = rng.choice(others), rng.choice(list(PACES)), field(rng)
    engine, takes = engines.of(speaker, Digits), rng.permutation(10)

    def heard(who, asked, said, line):
        samples = Talker(who).say(said, rng.choice(takes[3:], len(said)), pace, rng)
        return engine.analyse(line.carry(samples, rng), asked)

    said = Talker(speaker).strings(takes[:3], pace, rng)
    strings = [engine.analyse(line.carry(samples, rng), asked) for asked, samples in said]
    template, at = engine.enrol(strings), rng.integers(len(strings))
    for asked, elsewhere in ((drawn(rng), field(rng)) for _ in range(2)):
        for kind, said in near_misses(asked, rng).items():
            match = engine.match_take(template, heard(speaker, asked, said, elsewhere), ())
            yield f"words pass with {kind}", match.words > 0
    yield "an honest enrolment has an odd string", engine.odd_take(strings) is not None
    asked = strings[at].digits
    wrong = near_misses(asked, rng)
    odd = {
        kind: (speaker, wrong[kind]) for kind in ("one digit wrong", "one left out", "other digits")
    }
    for kind, (who, said) in (odd | {"another voice": (stranger, asked)}).items():
        spoilt = [*strings[:at], heard(who, asked, said, line), *strings[at + 1 :]]
        yield f"a string with {kind} is named", engine.odd_take(spoilt) == at


def all_mistakes(engines, rounds=2):
    found = defaultdict(list)
    for turn in range(rounds):
        for speaker in words():
            for what, happened in mistakes(engines, speaker, seeded("mistakes", speaker, turn)):
                found[what].append(happened)
    for what, flags in found.items():
        print(f"{what}: {percent(flags)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--left-out", type=Path)
    engines = LeftOut(parser.parse_args().left_out)
    all_mistakes(engines)
    for_phrases = engines.of("arabic")
    whole_calls(for_phrases, scores_of_calls(for_phrases, engines.of("arabic", Digits)))
