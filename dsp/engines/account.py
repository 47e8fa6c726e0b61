"""An engine's account of one score, which `explain` draws."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Words = Literal["right", "other", "part"]


@dataclass(frozen=True)
class Warp:
    """How the engine paired a take with the template. Each array has a value for every step."""

    template: ArrayLike
    """Seconds into the template."""

    take: ArrayLike
    """Seconds into the recording."""

    evidence: ArrayLike
    """Positive where the step speaks for the customer, and negative where against."""

    unit: str = "Evidence"
    """What the evidence is, for the title of its plot."""

    contours: dict[str, tuple[ArrayLike, ArrayLike]] = field(default_factory=dict)
    """Things that were compared, by name: the template's values and the take's."""


@dataclass(frozen=True)
class Account:
    terms: dict[str, float]
    """The parts of the score, by name. They add up to it."""

    warp: Warp | None = None

    words: Words | None = None
    """Whether the take holds the phrase, other words, or a part; None if the engine cannot tell."""
