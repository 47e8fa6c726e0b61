"""Furui's experiments (1981, IV to VI)."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.furui import Furui, FuruiReference
from voiceline.dsp.engines.furui.matching import ParameterWeights
from voiceline.dsp.engines.furui.parameters import ORDER, Analysis
from voiceline.dsp.simulation.transmission import TRANSMISSIONS
from voiceline.dsp.speech.frames import Frames
from voiceline.ivr.evaluation.experiments import plots, trials
from voiceline.ivr.evaluation.experiments.conditions import (
    KINDS,
    SEGMENTS,
    STANDARD,
    Condition,
    experiments,
)
from voiceline.ivr.evaluation.experiments.report import Chapter, ReportTable
from voiceline.ivr.evaluation.experiments.trials import History, Speakers, errors

WITHHOLDING = 0, 0.025, 0.05, 0.1, 0.15, 0.2  # fractions of the threshold

_HEADER = "Condition", "FR", "FA", "Estimated", "Balanced", "Fixed", "A posteriori"
_PAPER = "Paper: estimated", "Paper: a posteriori"
_NOTE = (
    "FR and FA are false rejections and acceptances with thresholds from equation 12, and "
    "Estimated is their mean. Balanced scales all those thresholds until the two are equal. Fixed "
    "is the mean error with one threshold, and A posteriori that with each customer's best."
)


class ConditionResult(NamedTuple):
    histories: list[History]
    """With estimated thresholds."""

    fixed_threshold: float
    weights: ParameterWeights

    @property
    def balanced(self) -> float:
        return errors(history.ratios for history in trials.balanced(self.histories)).mean

    @property
    def a_posteriori(self) -> float:
        return trials.equal_error(self.histories)

    def figures(self) -> list[float]:
        estimated = errors(history.ratios for history in self.histories)
        fixed = errors((history.distances for history in self.histories), self.fixed_threshold)
        return [*estimated, estimated.mean, self.balanced, fixed.mean, self.a_posteriori]


def run_all(
    speakers: Speakers[Samples], progress: Callable[[int, int], None]
) -> dict[Condition, ConditionResult]:
    @cache
    def carried(transmission: str) -> Speakers[Samples]:
        return [list(map(TRANSMISSIONS[transmission], takes)) for takes in speakers]

    def analysed(analysis: Analysis, transmission: str) -> Speakers[Frames]:
        heard = carried(transmission) if transmission else speakers
        return [list(map(analysis.parameters, takes)) for takes in heard]

    def run_one(condition: Condition) -> ConditionResult:
        training, test = condition.transmissions or ("", "")
        analysis, side = condition.analysis, cache(analysed)  # the two sides are often the same
        changed = replace(analysis, emphasis=0) if condition.tilted else analysis
        return run(condition, side(analysis, training), side(changed, test))

    tables = experiments(min(map(len, speakers))).values()
    conditions = list(dict.fromkeys(row.condition for table in tables for row in table))
    results = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for condition, result in zip(conditions, pool.map(run_one, conditions), strict=True):
            results[condition] = result
            progress(len(results), len(conditions))
    return results


def run(
    condition: Condition, training: Speakers[Frames], test: Speakers[Frames]
) -> ConditionResult:
    """Every speaker is a customer in turn. Both sides hold the same takes, each in its own way.

    As in the paper, the weights come from the training takes, the threshold's constants stay as
    they were fitted elsewhere, and every one of a customer's takes goes to update the reference.
    """
    first = condition.first_test
    design = slice(first - condition.training, first)
    weights = condition.matching.weigh([takes[design] for takes in training], condition.selected)
    update = condition.update or "seventh"
    engine = Furui(
        condition.analysis,
        condition.matching,
        threshold="estimated",
        update=update,
        weights=weights,
    )
    training, test = ([list(map(weights.apply, t)) for t in side] for side in (training, test))
    enrolled = [engine.enrol(takes[design]) for takes in training]

    def estimate(customer: int, reference: FuruiReference) -> float:
        cohort = trials.others(enrolled, customer, engine.cohort_size)
        return engine.estimate([engine.separation(reference, other) for other in cohort])

    def history(customer: int) -> History:
        reference, estimated_for = enrolled[customer], None
        distances, thresholds = [], []
        for turn in range(first, len(test[customer])):
            if reference.contours is not estimated_for:
                threshold, estimated_for = estimate(customer, reference), reference.contours
            tried = trials.claims(test, customer, turn, first)
            distances.append([engine.distance(reference, take) for take in tried])
            thresholds.append(threshold)
            if condition.update:
                reference = engine.adapt(reference, training[customer][turn], [])
        return History(np.array(distances), np.array(thresholds))

    return ConditionResult(list(map(history, range(len(test)))), engine.constants.fixed, weights)


def chapter(
    results: Mapping[Condition, ConditionResult], takes: int, prosody: Sequence[History]
) -> Chapter:
    """`prosody` is the same customers' trials by pitch and intensity alone."""
    tables = [
        ReportTable(
            title,
            _HEADER + _PAPER,
            [[name, *results[condition].figures(), *paper] for name, condition, *paper in rows],
        )
        for title, rows in experiments(takes).items()
    ]
    standard = results[STANDARD].histories
    ratios = {
        kind: np.reshape(results[condition].weights.ratios, (-1, ORDER))
        for kind, condition in KINDS.items()
    }
    withheld = {
        margin: trials.deferring(trials.balanced(standard), margin) for margin in WITHHOLDING
    }
    rejected, accepted = _correlations(standard, prosody)
    tables += [
        ReportTable(
            "Distance between speakers over that within one (Figures 9 and 13)",
            ["Parameters", "Coefficients", "Slopes", "Curvatures"],
            [[kind, *rows.mean(axis=1).tolist()] for kind, rows in ratios.items()],
            "The paper has 2.15, 1.89 and 1.45 for LPC cepstra, and 2.07, 1.83 and 1.37 for FFT.",
        ),
        ReportTable(
            "Withheld decisions, with balanced thresholds (Figures 22 to 24)",
            ["Within", "Withheld", "FR", "FA"],
            [[f"{margin:.1%}", share, *rates] for margin, (share, rates) in withheld.items()],
            "The paper's errors fell by 30 % with 5 % withheld, and by 73 % with 10 %.",
        ),
        ReportTable(
            "Correlation of customers' errors by cepstra and by pitch and intensity (VI-J)",
            ["Error", "Correlation", "Paper"],
            [["FR", rejected, 0.22], ["FA", accepted, -0.36]],
        ),
    ]
    segments = {ms: (results[c].balanced, results[c].a_posteriori) for ms, c in SEGMENTS.items()}
    drawn = {
        "furui-ratios": plots.distance_ratios(ratios),
        "furui-segments": plots.segment_lengths(segments),
        "furui-thresholds": plots.estimated_thresholds(standard),
        "furui-withholding": plots.withholding(list(withheld.values())),
    }
    return Chapter("Furui, 1981", [tables[0]._replace(note=_NOTE), *tables[1:]], drawn)


def _correlations(one: Sequence[History], other: Sequence[History]) -> list[float | None]:
    """Of false rejections, then acceptances; None if every customer's rate is the same."""
    pairs = [(errors([a.ratios]), errors([b.ratios])) for a, b in zip(one, other, strict=True)]
    return [
        float(np.corrcoef(rates)[0, 1]) if np.ptp(rates, axis=1).all() else None
        for rates in np.transpose(pairs)
    ]
