"""Measure prompted digits for docs/accuracy.md, with the tested speakers left out of every fit.

python ../shared/digits/challenge.py build SETS
python -m scripts.bench.digits SETS        # about 6 minutes, most of it fitting
"""

import csv
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from scripts.bench.digit_calls import accepted_at, scores_of_calls
from scripts.bench.trials import PARTS, Cached
from scripts.fit import aligned, digits
from scripts.rigs.conditions import corpus_of, field, spoken
from scripts.rigs.strings import PACES, Talker, drawn, seeded, words
from voiceline.dsp.engines.digits import Digits
from voiceline.dsp.files import read_audio
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import Panel, template_from, trial_take
from voiceline.ivr.evaluation.rates import equal_error_rate

PAIRS = list(combinations(range(PARTS), 2))


def part_of(speaker):
    return list(words()).index(speaker) // 2 % PARTS


class Remembering(Digits):
    """Aligns a take with a template once, whichever constants then weigh it."""

    def __init__(self, model, paths):
        super().__init__(model)
        self.paths = paths

    def align(self, template, digits, take):
        key = id(template), digits, id(take)
        if key not in self.paths:  # both are kept, so that no other object gets their ids
            self.paths[key] = super().align(template, digits, take), template, take
        return self.paths[key][0]


class Judges:
    """An engine for each pair of parts of those who said digits, fitted on the other parts."""

    def __init__(self, models):
        paths = {}
        self.engines, self.forget = [Remembering(model, paths) for model in models], paths.clear
        self.any = self.engines[0]

    def of(self, customer, caller):
        one, other = part_of(customer), part_of(caller)
        pair = sorted([one, other if other != one else (one + 1) % PARTS])
        return self.engines[PAIRS.index(tuple(pair))]


def digit_models(made, groups):
    return [digits.fit(made, groups, [s for s in words() if part_of(s) in pair]) for pair in PAIRS]


def phrase_model():
    return aligned.fit(*aligned.gather(), left_out=spoken("arabic/a"))


def percent(flags):
    return f"{100 * np.mean(flags):.2f} % of {len(flags)}"


def spliced(judges, folder):
    """The benchmark's one set whose speakers the shipped constants know."""

    def rows(fold, name):
        with (fold / name).open(newline="") as file:
            for row in csv.DictReader(file):
                yield row | {"customer": f"{fold.name.split('-')[0]}/{row['customer']}"}

    folds, outcomes = sorted((folder / "spliced").iterdir()), defaultdict(list)
    keys = (row for fold in folds for row in rows(fold, "key.csv"))
    speakers = {row["file"]: row["customer"] for row in keys if row["kind"] == "genuine"}
    for fold in folds:
        strings, claims = defaultdict(list), defaultdict(list)
        for row in rows(fold, "enrol.csv"):
            strings[row["customer"]].append((row["digits"], read_audio(fold / row["file"]).at()))
        templates = {name: template_from(judges.any, said) for name, said in strings.items()}
        panels = {engine: Panel(engine, templates) for engine in judges.engines}
        for row in rows(fold, "key.csv"):
            claims[row["file"], judges.of(row["customer"], speakers[row["file"]])].append(row)
        for (file, engine), asked in claims.items():
            take = Take(read_audio(fold / file).at())
            heard = {d: trial_take(engine, take, d) for d in {row["digits"] for row in asked}}
            for row in asked:
                trial = panels[engine].trial(row["customer"], heard[row["digits"]])
                outcomes[row["kind"]].append(trial)
            judges.forget()
    owners, strangers = (
        np.array([-99 if o.score is None else o.score for o in outcomes[kind]])
        for kind in ("genuine", "stranger")
    )
    print(f"spliced: equal error rate {100 * equal_error_rate(owners, strangers):.2f} %")
    for kind, found in sorted(outcomes.items()):
        print(f"  {kind} accepted: {percent([o.decision == 'accept' for o in found])}")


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


def mistakes(judges, speaker, rng):
    """Whether words pass, and whether an enrolment's odd string is named, on `field` lines."""
    others = [s for s in words() if corpus_of(s) == corpus_of(speaker) and s != speaker]
    stranger, pace, line = rng.choice(others), rng.choice(list(PACES)), field(rng)
    engine, takes = judges.of(speaker, stranger), rng.permutation(10)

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
    judges.forget()


def all_mistakes(judges, rounds=2):
    found = defaultdict(list)
    for turn in range(rounds):
        for speaker in words():
            for what, happened in mistakes(judges, speaker, seeded("mistakes", speaker, turn)):
                found[what].append(happened)
    for what, flags in found.items():
        print(f"{what}: {percent(flags)}")


if __name__ == "__main__":
    held_out = Judges(digit_models(*digits.gather(digits.heard())))
    spliced(held_out, Path(sys.argv[1]))
    all_mistakes(held_out)
    for_phrases = Cached(phrase_model(), {})
    whole_calls(for_phrases, scores_of_calls(for_phrases, held_out))
