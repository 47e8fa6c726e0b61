"""Intervals from resampling speakers.

One speaker's trials are alike, so resampling trials would claim more certainty than there is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from voiceline.ivr.evaluation.rates import Curve, Scores, Values

RESAMPLES = 500

RULE_OF_THREE = 3
"""An error never seen in n trials may still have a rate of 3 / n, at 95% confidence."""


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Bootstrap:
    def __init__(self, trials: Sequence[tuple[str, str, float]], seed: int) -> None:
        """Each trial is a customer, a speaker and a score. Some are by owners and some are not."""
        names = sorted({name for trial in trials for name in trial[:2]})
        numbers = {name: number for number, name in enumerate(names)}
        pairs = np.array([(numbers[customer], numbers[speaker]) for customer, speaker, _ in trials])
        scores = np.array([score for *_, score in trials], np.float64)
        own = pairs[:, 0] == pairs[:, 1]
        self.owners, self.strangers, self.speakers = scores[own], scores[~own], len(names)
        self._owned, self._pairs = pairs[own, 0], np.ascontiguousarray(pairs[~own].T)
        self._scores, self._seed = Scores(self.owners, self.strangers), seed
        self.curve = self._scores.curve()

    def resample(self, measure: Callable[[Curve], Sequence[float]]) -> Values:
        """A row for each thing measured, with a column for each resampling."""
        return np.array([measure(curve) for curve in self._curves()]).T

    def interval(self, resampled: Values) -> tuple[float, float]:
        """Percentiles alone are too close for few speakers, so they are widened as by Student."""
        n = self.speakers
        tail = ndtr(stdtrit(n - 1, 0.025) * np.sqrt(n / (n - 1)))
        low, high = np.quantile(resampled, [tail, 1 - tail], method="nearest")
        return float(low), float(high)

    def estimate(self, value: float, resampled: Values, trials: int) -> Estimate:
        low, high = self.interval(resampled)
        unseen = min(RULE_OF_THREE / trials, 1)  # no resampling finds what the trials never had
        return Estimate(value, min(low, value, 1 - unseen), max(high, value, unseen))

    def errors(self, thresholds: Sequence[float]) -> list[tuple[Estimate, Estimate]]:
        """The false accepts and the false rejects at each threshold."""

        def rates(curve: Curve) -> list[float]:
            return [rate for threshold in thresholds for rate in curve.at(threshold)]

        trials = [len(self.strangers), len(self.owners)] * len(thresholds)
        found = list(map(self.estimate, rates(self.curve), self.resample(rates), trials))
        return list(zip(found[::2], found[1::2], strict=True))

    def _curves(self) -> Iterator[Curve]:
        rng, made = np.random.default_rng(self._seed), 0
        while made < RESAMPLES:
            draws = rng.multinomial(self.speakers, [1 / self.speakers] * self.speakers) * 1.0
            # A stranger's trial occurs once for each copy of its customer and each of its speaker.
            owners, strangers = draws[self._owned], draws[self._pairs[0]] * draws[self._pairs[1]]
            if owners.any() and strangers.any():
                made += 1
                yield self._scores.curve(owners, strangers)
