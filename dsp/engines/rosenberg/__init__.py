"""Rosenberg, "Evaluation of an automatic speaker-verification system over telephone lines" (1976).

It hears only pitch and intensity. dsp/README.md says what was chosen where the paper is silent.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.account import Account, Warp
from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.engines.classic import (
    FEWEST_NEIGHBOURS,
    Classic,
    GateConstants,
    equal_error_threshold,
    margin,
    margin_terms,
    spoken_times,
)
from voiceline.dsp.engines.rosenberg.contours import (
    MEASUREMENTS,
    POINTS,
    SEGMENT,
    Contours,
    average,
    contours_of,
    differences,
    register,
)
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.takes.take import Take

FITTED = Path(__file__).with_name("fitted.json")

ALL = tuple(range(len(MEASUREMENTS)))
KEPT, AVERAGED = 25, 10  # of a customer's latest takes
PRIOR_TAKES = 4  # the population's variances count for this many takes
OUTLIER = 20  # variances: the most that one segment can add, for pitch errors are gross
FEWEST_MEASUREMENTS = 4
FAILURE = 3  # rejections that condemn a first reference


class Stage(NamedTuple):
    """A row of Table II."""

    allowance: float
    """The threshold, as a multiple of the equal-error estimate."""

    wait: int
    """Accepted takes until the next reference."""


TABLE_II = (Stage(1.5, 5), Stage(1.5, 5), Stage(1.3, 10), Stage(1.0, 10))


class RosenbergConstants(msgspec.Struct, frozen=True):
    """What scripts/fit/rosenberg.py finds."""

    variances: list[float]
    """Of each measurement, for a typical speaker."""

    ceiling: float
    """The greatest distance over all measurements at which few strangers are accepted."""

    gates: GateConstants


@dataclass(frozen=True)
class Criterion:
    """Accept if the mean of these measurements' distances is below the threshold."""

    measurements: tuple[int, ...]
    threshold: float

    def distance(self, distances: Frames) -> float:
        return float(distances[list(self.measurements)].mean())

    def after(self, distance: float) -> "Criterion":
        """The threshold follows an accepted take that comes near it, or stays far below."""
        share = distance / self.threshold
        step = 1.1 if share > 0.75 else 0.9 if share < 0.4 else 1
        return replace(self, threshold=self.threshold * step)


@dataclass(frozen=True, eq=False)
class RosenbergReference:
    contours: Contours
    variances: Frames
    takes: list[Contours]

    own: Frames
    """The distances of the takes that were on file when this reference was made."""

    number: int = 1

    accepted: int = 0
    """Takes since it was made."""

    criterion: Criterion | None = None
    """Set at an update. Enrolment sees no impostors, so until then the cohort's kinships serve."""

    def distances(self, take: Contours) -> Frames:
        """One for each measurement."""
        return _weighted(differences(self.contours, take), self.variances)

    def failed(self, rejections: int) -> bool:
        """Whether, after this many rejections, the customer should enrol again."""
        return self.number == 1 and rejections >= FAILURE


class Rosenberg(Classic[RosenbergReference]):
    """Unless `guarded` is turned off, a take must meet the fitted ceiling as well as the paper's
    threshold, which is meant to accept as many impostors as it rejects customers."""

    name = "rosenberg"
    version = 1
    cohort_size = 30
    template_type = RosenbergReference

    def __init__(
        self,
        *,
        schedule: Sequence[Stage] = TABLE_II,
        guarded: bool = True,
        constants: RosenbergConstants | None = None,
    ) -> None:
        self.schedule, self.guarded = schedule, guarded
        self.constants = constants or msgspec.json.decode(
            FITTED.read_bytes(), type=RosenbergConstants
        )
        self.gates = self.constants.gates

    def analyse(self, samples: Samples) -> Contours:
        return self.analyse_take(Take(samples))

    def analyse_take(self, take: Take, digits: str = "") -> Contours:
        return contours_of(take)

    def enrol(self, takes: Sequence[Contours]) -> RosenbergReference:
        kept = list(takes[-KEPT:])
        mean = average(kept[-AVERAGED:])
        squares = np.array([differences(mean, take) for take in kept])
        # Takes lie nearer their own mean than a new one will.
        count = len(squares[-AVERAGED:])
        seen = squares[-AVERAGED:].sum(axis=0) * (count + 1) / count
        prior = PRIOR_TAKES * np.array(self.constants.variances, np.float32)[:, None]
        variances = (seen + prior) / (count - 1 + PRIOR_TAKES)
        return RosenbergReference(mean, variances, kept, _weighted(squares, variances))

    def distance(self, template: RosenbergReference, take: Contours) -> float:
        return float(template.distances(take).mean())

    def is_mature(self, template: RosenbergReference) -> bool:
        """From the last row of Table II on, measurements are selected and the threshold adapts."""
        return template.number >= len(self.schedule)

    def criterion(
        self, template: RosenbergReference, impostors: Frames, *, select: bool
    ) -> Criterion:
        """From the customer's own takes, and a row of the `distances` of each impostor."""
        chosen = list(best_measurements(template.own, impostors) if select else ALL)
        own, others = (rows[:, chosen].mean(axis=1) for rows in (template.own, impostors))
        estimate = equal_error_threshold(own, others)
        return Criterion(tuple(chosen), self._stage(template).allowance * estimate)

    def score(
        self,
        template: RosenbergReference,
        takes: Sequence[Contours],
        cohort: Sequence[Neighbour[RosenbergReference]],
    ) -> float:
        criterion = template.criterion or self._first_criterion(template, cohort)
        distances = np.mean([template.distances(take) for take in takes], axis=0)
        score = margin(criterion.threshold, criterion.distance(distances))
        if self.guarded:
            return min(score, margin(self.constants.ceiling, float(distances.mean())))
        return score

    def explain(
        self,
        template: RosenbergReference,
        samples: Samples,
        cohort: Sequence[Neighbour[RosenbergReference]],
    ) -> Account:
        """A reference has no length of its own, so it is shown at that of the take."""
        take, times = self.analyse(samples), spoken_times(samples)
        criterion = template.criterion or self._first_criterion(template, cohort)
        allowed, distance = criterion.threshold, criterion.distance(template.distances(take))
        terms = margin_terms(allowed, distance)
        if forfeit := self.score(template, [take], cohort) - margin(allowed, distance):
            terms["Held down by the ceiling for all customers"] = forfeit
        squares = differences(template.contours, take)[..., None]
        segments = _weighted(squares, template.variances[..., None])[list(criterion.measurements)]
        path = register(template.contours, take)
        names = "Intensity", "Log of the pitch period"
        warp = Warp(
            np.linspace(0, len(times) * np.diff(times).min(), POINTS),
            times[path * (len(times) - 1) // (POINTS - 1)],
            allowed - segments.mean(axis=0).repeat(SEGMENT),
            "The distance allowed, less that of each segment",
            {name: (template.contours[n], take[n, path]) for n, name in enumerate(names)},
        )
        return Account(terms, warp)

    def adapt(
        self,
        template: RosenbergReference,
        take: Contours,
        cohort: Sequence[Neighbour[RosenbergReference]],
    ) -> RosenbergReference:
        """File the take, and make the next reference when Table II says so."""
        takes, accepted = [*template.takes, take][-KEPT:], template.accepted + 1
        if accepted < self._stage(template).wait:
            criterion = template.criterion
            if criterion and self.is_mature(template):
                criterion = criterion.after(criterion.distance(template.distances(take)))
            return replace(template, takes=takes, accepted=accepted, criterion=criterion)
        update = replace(self.enrol(takes), number=template.number + 1)
        if len(cohort) < FEWEST_NEIGHBOURS:
            return update
        impostors = np.array([update.distances(other.template.takes[-1]) for other in cohort])
        criterion = self.criterion(update, impostors, select=self.is_mature(update))
        return replace(update, criterion=criterion)

    def _stage(self, template: RosenbergReference) -> Stage:
        return self.schedule[min(template.number, len(self.schedule)) - 1]

    def _first_criterion(
        self, template: RosenbergReference, cohort: Sequence[Neighbour[RosenbergReference]]
    ) -> Criterion:
        if len(cohort) < FEWEST_NEIGHBOURS:
            return Criterion(ALL, self.constants.ceiling)
        overall = np.array([[-neighbour.kinship] * len(ALL) for neighbour in cohort])
        return self.criterion(template, overall, select=False)


def best_measurements(own: Frames, impostors: Frames) -> tuple[int, ...]:
    """Knock out measurements one at a time, while that parts the two sets of distances further."""

    def parting(chosen: tuple[int, ...]) -> float:
        near, far = (np.log(rows[:, chosen].mean(axis=1) + 1e-6) for rows in (own, impostors))
        return float((far.mean() - near.mean()) / (far.std() + near.std() + 1e-6))

    chosen = ALL
    while len(chosen) > FEWEST_MEASUREMENTS:
        fewer = max((chosen[:n] + chosen[n + 1 :] for n in range(len(chosen))), key=parting)
        if parting(fewer) <= parting(chosen):
            break
        chosen = fewer
    return chosen


def _weighted(squares: Frames, variances: Frames) -> Frames:
    return np.asarray(np.minimum(squares / variances, OUTLIER).mean(axis=-1))
