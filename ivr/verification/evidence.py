"""What judging has found out about a claim, and all that deciding may know of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Match
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.verification.cohort import Cohort
from voiceline.ivr.verification.thresholds import InForce

if TYPE_CHECKING:  # commands that judge nothing must start without numpy and numba
    from voiceline.dsp.audio import Samples
    from voiceline.dsp.takes.take import Stretches


@dataclass(frozen=True, eq=False)
class Comparison:
    """A take beside the customer's template."""

    match: Match
    thresholds: InForce
    engine: AnyEngine
    analysis: Any
    template: Any
    cohort: Cohort = field(repr=False)

    with_earlier: float | None = None
    """Of a second take of the phrase: the score of the two together."""

    @property
    def like_owner(self) -> bool:
        """Whether it could be part of an accepted claim, and so must be checked for reuse.

        Good digits can make up for a phrase that falls far short of a high threshold.
        """
        score, (_, joint, floor) = self.match.score, self.thresholds
        return score >= floor or (joint is not None and score > 0)


@dataclass(frozen=True, eq=False)
class JudgedTake:
    factor: Factor
    samples: Samples = field(repr=False)
    stretches: Stretches
    answer: Samples = field(repr=False)
    """Those stretches of the samples, which are all that was scored."""

    digits: str
    """Those that were asked for, if any."""

    flaw: Reason | None
    fingerprint: bytes = field(repr=False)
    comparison: Comparison | None
    """None if there is no template, or nothing in the take that its engine can measure."""

    reused: bool
    enrolled_at: datetime | None
    last_fingerprint: int
    """With `enrolled_at`, how the store stood, so that settling can see what has changed."""

    spare: bool = False
    """Given but not needed, so it is only remembered."""


@dataclass(frozen=True)
class Evidence:
    takes: tuple[JudgedTake, ...] = ()
    pins: tuple[bool, ...] = ()
    """Whether the PIN of each try was right."""

    def usable(self, factor: Factor) -> list[JudgedTake]:
        """One for each try."""
        return [t for t in self.takes if t.factor is factor and not (t.flaw or t.spare)]

    def tries(self, factor: Factor) -> int:
        return len(self.pins if factor is Factor.PIN else self.usable(factor))

    def with_take(self, take: JudgedTake) -> Self:
        return replace(self, takes=(*self.takes, take))

    def with_pin(self, right: bool) -> Self:
        return replace(self, pins=(*self.pins, right))
