"""How often a part of the phrase is accepted, and what the check on that costs whole takes.

    python ../shared/speech/bench.py build SETS
    python -m scripts.bench.coverage SETS        # about two minutes

Each half of the speakers is judged by a check fitted on the other half.
"""

import csv
import sys
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from scripts.bench.tables import row, table
from scripts.fit.coverage import fit, gather
from scripts.rigs.conditions import Condition, field, quiet
from scripts.rigs.partial import WHOLE, Owner, real_calls, spliced
from voiceline.dsp.engines.rosenberg import Rosenberg
from voiceline.dsp.files import read_audio
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import judge_one, template_from
from voiceline.ivr.verification.cohort import cohorts
from voiceline.ivr.verification.scoring import UnusableError, usable_take


def half_of(speaker):
    return zlib.crc32(speaker.encode()) % 2


def benchmark_owners(fold):
    """With the whole takes of one of the benchmark's folds."""
    corpus = "calls" if fold.parent.name == "calls" else fold.name.split("-")[0]
    owners = {}
    for name in "enrol.csv", "key.csv":
        for entry in csv.DictReader((fold / name).read_text().splitlines()):
            speaker = f"{corpus}/{entry['customer']}"
            owner = owners.setdefault(speaker, Owner(speaker, [], []))
            if "kind" not in entry:
                owner.enrolment.append(read_audio(fold / entry["file"]).at())
            elif entry["kind"] == "genuine":
                owner.claims.append((WHOLE, read_audio(fold / entry["file"]).at()))
    return list(owners.values())


def acceptances(unchecked, checked, groups):
    """For each kind of take, whether each was accepted without the check and with it."""
    found = defaultdict(list)
    for owners in groups:
        templates = {
            o.speaker: template_from(unchecked, (("", s) for s in o.enrolment)) for o in owners
        }
        templates = {speaker: each for speaker, each in templates.items() if each is not None}
        cohort = cohorts(unchecked, templates)
        for speaker, _, claims in (owner for owner in owners if owner.speaker in templates):
            for kind, samples in claims:
                found[kind].append([False, False])
                with suppress(UnusableError):
                    claim = (
                        templates[speaker],
                        [usable_take(unchecked, Take(samples))],
                        cohort[speaker],
                    )
                    engines = unchecked, checked[half_of(speaker)]
                    found[kind][-1] = [judge_one(e, *claim).decision == "accept" for e in engines]
    return found


def main(bench):
    engines = [
        (
            kind(coverage=None),
            [kind(coverage=fit([c for c in claims if half_of(c.speaker) != n])) for n in (0, 1)],
        )
        for kind, claims in gather().items()
    ]
    engines.append((Rosenberg(), [Rosenberg()] * 2))
    sets = {
        "quiet": [*spliced(Condition("parts, quiet", quiet), tests=0)],
        "field": [*spliced(Condition("parts, field", field), tests=0)],
        "calls": [*real_calls()],
    }
    whole = {name: [*map(benchmark_owners, sorted((bench / name).iterdir()))] for name in sets}
    for unchecked, checked in engines:
        columns = [
            acceptances(unchecked, checked, groups) | acceptances(unchecked, checked, whole[name])
            for name, groups in sets.items()
        ]
        table(f"{unchecked.name}: accepted without the check / with it", " | ".join(sets))
        for kind in columns[-1]:
            rates = (100 * np.mean(column[kind], axis=0) for column in columns)
            row(kind, *(f"{before:.1f} / {after:.1f}" for before, after in rates))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
