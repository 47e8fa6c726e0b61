"""Furui, "Cepstral analysis technique for automatic speaker verification" (1981).

Numbers such as II-E are the paper's sections. dsp/README.md says where this departs from it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.engines.account import Account, Warp
from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.engines.classic import (
    DEFERRAL,
    FEWEST_NEIGHBOURS,
    Classic,
    GateConstants,
    margin,
    margin_terms,
    spoken_times,
)
from voiceline.dsp.engines.coverage import (
    Coverage,
    likeness,
    read_coverage,
    stretches,
    template_time,
)
from voiceline.dsp.engines.furui.matching import Matching, ParameterWeights
from voiceline.dsp.engines.furui.parameters import Analysis
from voiceline.dsp.speech.dtw import align
from voiceline.dsp.speech.frames import HOP, Frames
from voiceline.dsp.takes.take import Take

Update = Literal["seventh", "each", "each-then-seventh"]

FITTED = Path(__file__).with_name("fitted.json")
COVERAGE = read_coverage("furui")

LATEST = 5  # takes from which a reference is rebuilt
PERIOD = 7  # accesses between updates, by the first method
HEADROOM = 1.1  # a cohort is the nearest speakers, so its estimate errs low
FADING = 0.7  # as noise flattens speech, strangers' distances fall with this power of its contrast


class FuruiConstants(msgspec.Struct, frozen=True):
    """What scripts/fit/furui.py finds."""

    weights: ParameterWeights

    fixed: float
    """The threshold that serves every customer."""

    a: float
    b: float
    """Of equation 12."""

    contrast: float
    """That of clear speech."""

    gates: GateConstants


@dataclass(frozen=True, eq=False)
class FuruiReference:
    contours: Frames
    takes: list[Frames]
    accesses: int = 0


def contrast(contours: Frames) -> float:
    """How far the spectrum moves about its mean."""
    return float(np.vdot(contours, contours)) / len(contours)


class Furui(Classic[FuruiReference]):
    """The options are the paper's experiments, and the defaults are those that serve best."""

    name = "furui"
    version = 1
    cohort_size = 32
    template_type = FuruiReference

    def __init__(
        self,
        analysis: Analysis | None = None,
        matching: Matching | None = None,
        *,
        threshold: Literal["fixed", "estimated", "guarded"] = "guarded",
        update: Update = "each-then-seventh",
        weights: ParameterWeights | None = None,
        constants: FuruiConstants | None = None,
        coverage: Coverage | None = COVERAGE,
    ) -> None:
        self.analysis, self.matching = analysis or Analysis(), matching or Matching()
        is_standard = self.analysis == Analysis() and self.matching.distance == Matching().distance
        if not (is_standard or weights):
            raise ValueError("another analysis or distance needs `weights`, from Matching.weigh")
        self.threshold, self.update = threshold, update
        self.constants = constants or msgspec.json.decode(FITTED.read_bytes(), type=FuruiConstants)
        self.weights, self.gates = weights or self.constants.weights, self.constants.gates
        self.coverage = coverage if threshold == "guarded" else None

    def analyse(self, samples: Samples) -> Frames:
        return self.analyse_take(Take(samples))

    def analyse_take(self, take: Take, digits: str = "") -> Frames:
        return self.weights.apply(self.analysis.parameters_of(take))

    def enrol(self, takes: Sequence[Frames]) -> FuruiReference:
        return FuruiReference(self.matching.average(takes), list(takes[-LATEST:]))

    def distance(self, template: FuruiReference, take: Frames) -> float:
        return self.matching.register(template.contours, take).distance

    def estimate(self, others: Sequence[float]) -> float:
        """A customer's threshold from their distances to other speakers (equation 12)."""
        fitted = self.constants
        if len(others) < FEWEST_NEIGHBOURS:
            return fitted.fixed
        return fitted.a * max(float(np.mean(others) - np.std(others)), 0) + fitted.b

    def score(
        self,
        template: FuruiReference,
        takes: Sequence[Frames],
        cohort: Sequence[Neighbour[FuruiReference]],
    ) -> float:
        threshold = self._allowed(template, takes, cohort)
        score = margin(threshold, sum(self.distance(template, take) for take in takes) / len(takes))
        if not self.coverage or score < self.gates.accept["lenient"]:
            return score
        whole = [take for take in takes if self.coverage.is_whole(self.stretches(template, take))]
        if not whole:
            return self.gates.accept["lenient"] - DEFERRAL / 2
        return score if len(whole) == len(takes) else self.score(template, whole, cohort)

    def explain(
        self,
        template: FuruiReference,
        samples: Samples,
        cohort: Sequence[Neighbour[FuruiReference]],
    ) -> Account:
        take = self.analyse(samples)
        allowed = self._allowed(template, [take], cohort)
        distance, i, j = self.matching.register(template.contours, take)
        terms, own, heard = margin_terms(allowed, distance), template.contours[i], take[j]
        if forfeit := self.score(template, [take], cohort) - margin(allowed, distance):
            terms["Penalty for not saying the whole phrase"] = forfeit
        warp = Warp(
            i * HOP / RATE,
            spoken_times(samples)[j],
            allowed - self.matching.costs(own, heard),
            "The distance allowed, less that of each frame",
            {f"Weighted parameter {n + 1}": (own[:, n], heard[:, n]) for n in range(3)},
        )
        return Account(terms, warp, "part" if forfeit else None)

    def _allowed(
        self,
        template: FuruiReference,
        takes: Sequence[Frames],
        cohort: Sequence[Neighbour[FuruiReference]],
    ) -> float:
        """The distance that scores 0."""
        threshold = self.constants.fixed
        if self.threshold != "fixed":
            threshold = self.estimate([-neighbour.kinship for neighbour in cohort])
        if self.threshold == "guarded":
            threshold = min(HEADROOM * threshold, self._ceiling(template, takes))
        return threshold

    def stretches(self, template: FuruiReference, take: Frames) -> Frames:
        """Along a path with fixed ends, since the paper's free ends can leave out a word."""
        _, i, j = align(template.contours, take)
        return stretches(likeness(template.contours[i], take[j], j), template_time(i))

    def _ceiling(self, template: FuruiReference, takes: Sequence[Frames]) -> float:
        """The most that any cohort can allow: less under noise, which makes all voices alike."""
        detail = (contrast(template.contours) + min(map(contrast, takes))) / 2
        return self.constants.fixed * math.pow(min(detail / self.constants.contrast, 1), FADING)

    def adapt(
        self, template: FuruiReference, take: Frames, cohort: Sequence[Neighbour[FuruiReference]]
    ) -> FuruiReference:
        """Rebuild the reference from the latest takes, when an update is due (II-F, IV-C)."""
        if self.coverage and not self.coverage.is_certain(self.stretches(template, take)):
            return template
        latest, accesses = [*template.takes, take][-LATEST:], template.accesses + 1
        early = self.update == "each-then-seventh" and accesses < PERIOD
        due = early or self.update == "each" or accesses % PERIOD == 0
        contours = self.matching.average(latest) if due else template.contours
        return FuruiReference(contours, latest, accesses)
