"""The error rates of one take on each set of trials, as `voiceline score` would give them.

    python -m scripts.bench.errors [FOLDER...] [--sets FOLDER] [--left-out FOLDER] [--campp ONNX]

Each FOLDER is Speech Commands or CREMA-D, as published. With none, the corpora of ../shared are
used. --sets reads sets that are already built, in place of building any. --left-out judges each
corpus by the fit that `scripts.fit --out` made without it.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scripts.bench.sets import built_from, read_set
from scripts.bench.tables import row, table
from scripts.bench.trials import LeftOut
from scripts.rigs.corpora import read_corpora
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.digits import Digits
from voiceline.dsp.takes.take import Take
from voiceline.ivr.evaluation.panel import Panel, template_from, trial_take
from voiceline.ivr.evaluation.rates import equal_error_rate

NO_SCORE = -99.0


class Rates(NamedTuple):
    """In per cent. The last three are of those accepted."""

    equal_error: float
    owners: float
    strangers: float
    wrong_words: float | str


def rates_of(folds, engines, alone=False):
    trials = (judged(fold, engines, alone) for fold in folds)
    kinds, scores, accepted = map(np.array, zip(*(t for own in trials for t in own), strict=True))
    owners, strangers = kinds == "genuine", kinds == "stranger"
    wrong = accepted[~owners & ~strangers]
    return Rates(
        100 * equal_error_rate(scores[owners], scores[strangers]),
        100 * accepted[owners].mean(),
        100 * accepted[strangers].mean(),
        100 * wrong.mean() if len(wrong) else "",
    )


def judged(fold, engines, alone):
    engine = engines.of(fold.corpus, Digits if fold.trials[0][-1].digits else Aligned)
    templates = {name: template_from(engine, own) for name, own in fold.enrolments.items()}
    panel, heard = Panel(engine, {name: t for name, t in templates.items() if t}), {}
    if alone:
        panel.cohorts = dict.fromkeys(templates, ())
    for customer, _, kind, said in fold.trials:
        if id(said) not in heard:
            heard[id(said)] = trial_take(engine, Take(said.samples), said.digits)
        trial = panel.trial(customer, heard[id(said)])
        yield kind, NO_SCORE if trial.score is None else trial.score, bool(trial)


def neural_equal_error(folds, network):
    """By the cosine with the enrolment's mean, or its lead over the cohort if that does better."""
    embeddings, found = {}, {"genuine": [], "stranger": []}

    def embedded(said):
        if id(said.samples) not in embeddings:
            embeddings[id(said.samples)] = network.embed(Take(said.samples))
        return embeddings[id(said.samples)]

    for fold in folds:
        means = np.array([np.mean([*map(embedded, own)], 0) for own in fold.enrolments.values()])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        for customer, _, kind, said in (trial for trial in fold.trials if trial[2] in found):
            likeness, own = means @ embedded(said), list(fold.enrolments).index(customer)
            cohort = np.argsort(-means @ means[own])[1:6]
            found[kind].append(likeness[own] - np.array([0, 0.5]) * likeness[cohort].mean())
    return 100 * min(map(equal_error_rate, *(np.transpose(each) for each in found.values())))


def sets_of(folders, built):
    if built:
        paths = (path for path in sorted(built.iterdir()) if any(path.glob("*/key.csv")))
        return {path.name: read_set(path) for path in paths}
    corpora = read_corpora(folders, "test")
    tested = {corpus.name for corpus in corpora}
    corpora += [] if folders else [c for c in read_corpora(()) if c.name not in tested]
    return built_from(corpora)


def main(arguments=None):
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folders", nargs="*")
    for option in "--sets", "--left-out", "--campp":
        parser.add_argument(option, type=Path)
    parser.add_argument("--only", type=lambda names: names.split(","), help="such as crowd,moods")
    parser.add_argument("--alone", action="store_true", help="each customer is the only one")
    given = parser.parse_args(arguments)
    engines, network = LeftOut(given.left_out), None
    if given.campp:
        from scripts.rigs.speaker_models import Remembering  # needs the extra `fused`

        network = Remembering(given.campp)
    sets = sets_of(given.folders, given.sets)
    if not sets or {*(given.only or ())} - sets.keys():
        raise SystemExit(f"this speech allows only these sets: {', '.join(sets) or 'none'}")
    by = f"each corpus left out of the fit in {given.left_out}" if given.left_out else "as shipped"
    table(f"One take, {by}", "Trials | EER | Owners | Strangers | Wrong words | CAM++'s EER")
    for name, unread in sets.items():
        if name in (given.only or [name]):
            folds = list(unread)
            kinds = [trial[2] for fold in folds for trial in fold.trials]
            row(
                name,
                f"{kinds.count('genuine')} / {kinds.count('stranger')}",
                *rates_of(folds, engines, given.alone),
                neural_equal_error(folds, network) if network else "",
            )


if __name__ == "__main__":
    main()
