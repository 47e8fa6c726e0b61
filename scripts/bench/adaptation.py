"""Print what adaptation does to owners and to strangers, for docs/accuracy.md.

python -m scripts.bench.adaptation [--campp CAMPP.onnx]        # two minutes of CPU
"""

import argparse
import csv
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from scripts.bench.tables import row, table
from scripts.rigs.conditions import Condition, corpus_of, field
from scripts.rigs.strings import WORDS, Setting, seeded
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.digits import Digits
from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.digits import FusedDigits
from voiceline.dsp.engines.fused.model import open_model
from voiceline.dsp.files import read_audio
from voiceline.ivr.verification.cohort import cohorts

CLAIMS = 0, 1, 10, 30
TESTS = 4
"""Each speaker's last takes are judged. Those before are learnt from, in turn and then again."""


def phrases(engine, condition, phrase, later):
    """Each speaker's takes to enrol from, and later ones."""
    said = condition.render(phrase, later)
    return [[[*map(engine.analyse, takes)] for takes in own] for _, *own in said]


def strings(engine, said):
    return [[[engine.analyse(each, d) for d, each in takes] for takes in own] for own in said]


def spliced(setting):
    return [own for speaker, *own in setting.render(14) if corpus_of(speaker) == "arabic"]


def read_aloud():
    """Real strings by people who are in no fit, with each call on a line of its own."""
    said = defaultdict(list)
    with (WORDS.parent / "strings.csv").open(newline="") as file:
        for cells in csv.DictReader(file):
            samples = read_audio(WORDS.parent / cells["file"]).at()
            said[cells["speaker"]].append((cells["digits"], samples))
    for speaker, own in said.items():
        if len(own) > 6 + TESTS:
            first = field(rng := seeded("adaptation", speaker))
            later = [(digits, field(rng).carry(samples, rng)) for digits, samples in own[6:]]
            yield [(digits, first.carry(samples, rng)) for digits, samples in own[:6]], later


def stages(engine, template, takes, cohort, counts):
    """The template after each number of claims, adapted as the service would."""
    claims, sure = cycle(takes), engine.thresholds("standard", 1).adapt
    for count in np.diff(counts, prepend=0):
        for take in islice(claims, count):
            if engine.score(template, [take], cohort) >= sure:
                template = engine.adapt(template, take, cohort)
        yield template


def scores(engine, groups, company, counts=CLAIMS):
    """Owners' scores and strangers', with a row for each number of claims.

    Each half of a group are customers in turn. Their cohorts do not adapt, which suits strangers.
    """
    owners, strangers = [], []
    for people in groups:
        for customers, others in (people[::2], people[1::2]), (people[1::2], people[::2]):
            templates = {n: engine.enrol(takes) for n, (takes, _) in enumerate(customers)}
            near = cohorts(engine, templates)
            theirs = [take for _, later in others for take in later[-TESTS:]]
            for n, (_, later) in enumerate(customers):
                cohort = near[n] if company else ()
                learnt = [*stages(engine, templates[n], later[:-TESTS], cohort, counts)]
                for found, takes in (owners, later[-TESTS:]), (strangers, theirs):
                    found += [[engine.score(t, [take], cohort) for t in learnt] for take in takes]
    return np.transpose(owners), np.transpose(strangers)


def tail(strangers):
    """The mean of the highest hundredth, which is steadier than the few accepts."""
    return np.sort(strangers)[..., -(strangers.shape[-1] // 100) :].mean(-1)


def sets(campp):
    field_lines, kiosk = Condition("twenty takes"), Condition("kiosk", shared=True)
    pairs = [(Aligned(), Digits())]
    if campp:
        pairs.append((Fused(model := open_model(campp)), FusedDigits(model)))
    for engine, digits in pairs:
        yield engine, "English, field", [phrases(engine, field_lines, "fudan/english", 15)]
        yield digits, "Read aloud, field", [strings(digits, read_aloud())]
    engine, digits = pairs[0]
    yield engine, "Mandarin, kiosk", [phrases(engine, kiosk, "fudan/mandarin", 15)]
    few = Condition("three takes", enrolments=(3,))
    yield engine, "Arabic, three takes, field", [phrases(engine, few, "arabic/b", 7)]
    at_kiosk = spliced(Setting("kiosk", own_line=True, shared=True))
    yield digits, "Spliced, kiosk", [strings(digits, at_kiosk)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campp", type=Path)
    title = f"One try, after {', '.join(map(str, CLAIMS))} claims"
    table(title, "Speech | Cohort | Owners, % | Strangers | Of | Strangers' highest 1%")
    for engine, name, groups in sets(parser.parse_args().campp):
        accept = engine.thresholds("standard", 1).accept
        for company in True, False:
            owners, strangers = scores(engine, groups, company)
            row(
                engine.name,
                name,
                "yes" if company else "no",
                " / ".join(f"{100 * share:.0f}" for share in (owners >= accept).mean(1)),
                " / ".join(map(str, (strangers >= accept).sum(1))),
                str(strangers.shape[1]),
                " / ".join(f"{score:.1f}" for score in tail(strangers)),
            )


if __name__ == "__main__":
    main()
