"""Registering takes in time, averaging them, and weighing the parameters (II-B to II-D, II-F)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Literal

import msgspec
import numpy as np

from voiceline.dsp.speech.dtw import Metric, Steps, WarpingPath, align
from voiceline.dsp.speech.frames import Frames

SELECTED = 18

# In frames. The paper's 15 and 20 suit one sentence said in one breath, not every pass-phrase.
SLACK = 30  # by which the ends of two takes may disagree
BAND = 60  # by which the path may leave the diagonal

_METRICS = {"squared": Metric.SQUARED, "absolute": Metric.SQUARED_CITY_BLOCK}


class ParameterWeights(msgspec.Struct, frozen=True):
    """The parameters in use, scaled so that two takes by one speaker are about 1 apart."""

    columns: list[int]
    gains: list[float]

    ratios: list[float]
    """For every parameter, its distance between speakers over that within one (equation 4)."""

    def apply(self, parameters: Frames) -> Frames:
        return np.ascontiguousarray(parameters[:, self.columns] * self.gains, np.float32)


@dataclass(frozen=True)
class Matching:
    """The choices that the paper's experiments vary in comparing two takes."""

    distance: Literal["squared", "absolute"] = "absolute"
    """D1 or D2 of equation 10."""

    free_ends: bool = True
    guide: Literal["shorter", "input"] = "shorter"

    def register(self, reference: Frames, take: Frames) -> WarpingPath:
        """The distance, then the frames of the reference and of the take that go together."""
        if self.guide == "shorter" and len(reference) < len(take):
            return self._align(reference, take)
        distance, of_take, of_reference = self._align(take, reference)
        return WarpingPath(distance, of_reference, of_take)

    def costs(self, one: Frames, other: Frames) -> Frames:
        """The distance from each frame to the one that is registered with it."""
        gaps = abs(one - other)
        return np.asarray((gaps**2).sum(1) if self.distance == "squared" else gaps.sum(1) ** 2)

    def average(self, takes: Sequence[Frames]) -> Frames:
        """A reference: each take in turn is registered to the mean so far, and joins it."""
        total, count = takes[0].copy(), np.ones((len(takes[0]), 1), np.float32)
        for take in takes[1:]:
            _, here, there = self.register(total / count, take)
            np.add.at(total, here, take[there])
            np.add.at(count, here, 1)
        return total / count

    def weigh(
        self, speakers: Sequence[Sequence[Frames]], selected: int = SELECTED
    ) -> ParameterWeights:
        """Select and weight parameters, from two or more takes by each of two or more speakers.

        Weights need a registration, which needs weights, so a first guess is refined.
        """
        within = [pair for takes in speakers for pair in combinations(takes, 2)]
        between = [
            pair for one, other in pairwise(speakers) for pair in zip(one, other, strict=False)
        ]
        spread = np.vstack([takes[0] for takes in speakers]).std(axis=0)
        weights = ParameterWeights(list(range(len(spread))), (1 / spread).tolist(), [])
        for _ in range(2):
            variance = self._mean_squares(within, weights)
            ratios = self._mean_squares(between, weights) / variance
            columns = np.sort(np.argsort(-ratios)[:selected])
            gains = variance[columns] ** -0.5
            weights = ParameterWeights(columns.tolist(), gains.tolist(), ratios.tolist())
        unit = np.mean([self.register(*map(weights.apply, pair)).distance for pair in within])
        return msgspec.structs.replace(weights, gains=(gains / np.sqrt(unit)).tolist())

    def _mean_squares(
        self, pairs: Sequence[tuple[Frames, Frames]], weights: ParameterWeights
    ) -> Frames:
        """Each parameter's squared difference after registration, averaged over the pairs."""
        squares = []
        for one, other in pairs:
            _, here, there = self.register(weights.apply(one), weights.apply(other))
            squares.append(((one[here] - other[there]) ** 2).mean(axis=0))
        return np.asarray(np.mean(squares, axis=0) + 1e-12)

    def _align(self, guide: Frames, slave: Frames) -> WarpingPath:
        # Held to a third, or a short phrase would be judged on its best few frames.
        slack = min(SLACK, len(guide) // 3, len(slave) // 3) if self.free_ends else 0
        metric = _METRICS[self.distance]
        return align(guide, slave, steps=Steps.SLOPE, metric=metric, band=BAND, slack=slack)
