"""Measure the engine `fused` beside its two parts, for docs/accuracy.md.

    python -m scripts.bench.fused CAMPP.onnx SETS [--left-out FOLDER]

SETS and FOLDER are as scripts/bench/errors.py has them. Each corpus is judged by weights that were
fitted without it. A first run spends a few minutes on the embeddings, and keeps them in the
temporary folder.
"""

import argparse
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from scripts.bench.sets import Fold, Said, read_set
from scripts.bench.tables import row, table
from scripts.bench.trials import LeftOut
from scripts.fit.fused import fit, gather
from scripts.rigs.conditions import Condition, corpus_of, spoken
from scripts.rigs.partial import WHOLE, spliced
from scripts.rigs.speaker_models import Once, Remembering
from voiceline.dsp.engines.base import Match
from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.common import own_cohort
from voiceline.dsp.engines.fused.digits import FusedDigits
from voiceline.dsp.engines.fused.model import Model, blank
from voiceline.dsp.engines.fused.network import Network
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import trial_take
from voiceline.ivr.evaluation.rates import equal_error_rate
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import cohort_among
from voiceline.ivr.verification.decision import Tries, decide_alone, decide_voice
from voiceline.ivr.verification.thresholds import in_force

OURS, NEURAL, FUSED = "ours", "CAM++", "fused"
UNUSABLE = -99.0
COLUMNS = "customer, caller, kind, score, alone, words"
THRESHOLDS = {kind: in_force(kind(), Settings()) for kind in (Fused, FusedDigits)}


class Judges:
    """The engines for each corpus, with weights that owe nothing to it."""

    def __init__(self, network, engines):
        self.network, self.engines, self.once = network, engines, cache(Once)
        claims = gather(network)
        self.model = cache(
            lambda corpus: Model(network, fit(network, claims, lambda s: corpus_of(s) != corpus))
        )

    def of(self, kind, customer):
        own = self.engines.of(customer, type(kind().own))
        return kind(self.model(corpus_of(customer)), self.once(own))

    def listener(self, kind):
        return kind(Model(self.network, blank(self.network)), self.once(kind().own))


def judge(judges, kind, folds):
    """For each scorer, a row of `COLUMNS` for each trial."""
    found = defaultdict(dict)
    for number, (_, enrolments, trials) in enumerate(folds):
        judges.once.cache_clear()
        for n, rows in enumerate(judge_fold(judges, kind, enrolments, trials)):
            for scorer, cells in zip((OURS, NEURAL, FUSED), rows, strict=True):
                found[scorer][number, n] = *trials[n][:3], *cells
    names = COLUMNS.split(", ")
    return {k: np.rec.fromrecords([*rows.values()], names=names) for k, rows in found.items()}


def judge_fold(judges, kind, enrolments, trials):
    listener, takes, cohorts = judges.listener(kind), {}, {}

    def analysed(said):
        return listener.analyse(said.samples, said.digits)

    templates = {who: listener.enrol([*map(analysed, own)]) for who, own in enrolments.items()}
    for customer, _, _, said in trials:
        if id(said) not in takes:
            takes[id(said)] = trial_take(listener, Take(said.samples), said.digits).analysis
        if not (take := takes[id(said)]):
            yield [(UNUSABLE, UNUSABLE, 0.0)] * 3
            continue
        engine, template = judges.of(kind, customer), templates[customer]
        if (key := (customer, id(engine.own))) not in cohorts:
            others = {who: other for who, other in templates.items() if who != customer}
            cohorts[key] = cohort_among(engine, template, others)
        company = cohorts[key], ()
        ours = [engine.own.match_take(template.own, take.own, own_cohort(c)) for c in company]
        fused = [engine.match_take(template, take, cohort) for cohort in company]
        neural = [Match(engine.findings(template, take, ()).likeness)] * 2
        yield [(among.score, alone.score, among.words) for among, alone in (ours, neural, fused)]


def rates(accepted, kinds):
    wrong = ~np.isin(kinds, ["genuine", "stranger"])
    parts = kinds == "genuine", kinds == "stranger", wrong
    return [100 * accepted[part].mean() if part.any() else "" for part in parts]


def accepted_alone(thresholds, scores, words):
    return np.array([bool(decide_alone(thresholds, match)) for match in map(Match, scores, words)])


def print_set(name, scorers, thresholds):
    table(name, "EER | Owners | Strangers | Wrong words | Alone: EER | Owners | Strangers | Words")
    for scorer, found in scorers.items():
        cells = []
        for scores in found.score, found.alone:
            owners, strangers = (scores[found.kind == kind] for kind in ("genuine", "stranger"))
            taken = rates(accepted_alone(thresholds, scores, found.words), found.kind)
            cells += [100 * equal_error_rate(owners, strangers)]
            cells += [""] * 3 if scorer == NEURAL else taken
        row(scorer, *cells)


def print_claims(phrases, strings):
    """The first try of the Arabic speakers, pairing each take of a phrase with a string."""
    table("Phrase and digits, first try", "Owners | Strangers | Alone: owners | Strangers")
    for scorer in OURS, FUSED:
        answers, taken, kinds = defaultdict(list), [], []
        for said in strings[scorer]:
            answers[said.customer, said.caller, said.kind].append(said)
        for n, take in enumerate(phrases[scorer]):
            if own := answers[take.customer, take.caller, take.kind]:
                said = own[n % len(own)]
                scores = ((take[each], said[each]) for each in ("score", "alone"))
                taken.append([is_accepted(Match(a), Match(b, said.words)) for a, b in scores])
                kinds.append(take.kind)
        columns = (rates(column, np.array(kinds))[:2] for column in np.transpose(taken))
        row(scorer, *(rate for column in columns for rate in column))
    print(f"\n{kinds.count('genuine')} owners' and {kinds.count('stranger')} strangers' claims")


def is_accepted(phrase, digits):
    return bool(
        decide_voice(Tries(THRESHOLDS[Fused], [phrase]), Tries(THRESHOLDS[FusedDigits], [digits]))
    )


def print_parts(judges):
    """Above 0, good digits could carry a part of the phrase."""
    folds = (
        Fold(
            corpus_of(owners[0].speaker),
            {owner.speaker: [Said("", take) for take in owner.enrolment] for owner in owners},
            [(o.speaker, o.speaker, kind, Said("", t)) for o in owners for kind, t in o.claims],
        )
        for n, owners in enumerate(spliced(Condition("fused parts", enrolments=(3,)), tests=0))
        if n % 2 == 0
    )
    table("The owner says a part of the phrase", "Takes | Accepted | Above 0")
    for scorer, found in judge(judges, Fused, folds).items():
        parts = found[found.kind != WHOLE]
        accepted = accepted_alone(THRESHOLDS[Fused], parts.score, parts.words)
        if scorer != NEURAL:
            row(scorer, len(parts), 100 * np.mean(accepted), 100 * np.mean(parts.score > 0))


def print_cost(path):
    network, takes = Network(path), [own[0] for own in spoken("arabic/a").values()]
    network.signature()
    began = time.process_time()
    for take in takes:
        network.embed(Take(take))
    seconds, cpu = sum(map(len, takes)) / 8000, time.process_time() - began
    print(f"\nThe model takes {1000 * cpu / seconds:.1f} ms of CPU for each second of speech")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "model", "sets", "--left-out":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    judges, found = Judges(Remembering(arguments.model), LeftOut(arguments.left_out)), {}
    for kind, names in (
        (Fused, ("quiet", "field", "calls")),
        (FusedDigits, ("spoken", "spoken-field", "spliced")),
    ):
        for name in names:
            found[name] = judge(judges, kind, read_set(arguments.sets / name))
            print_set(name, found[name], THRESHOLDS[kind])
    print_claims(found["field"], found["spliced"])
    print_parts(judges)
    print_cost(arguments.model)


if __name__ == "__main__":
    main()
