"""How our score and the likeness of two embeddings become one log-likelihood ratio."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.engines.fused.network import Embedding
from voiceline.dsp.engines.fused.voice import Embeddings

FULL_COHORT = 5


class Findings(NamedTuple):
    """Of one claim, or arrays for many."""

    own: Any
    """The score by voiceline's own engine."""

    likeness: Any
    """The cosine between the embeddings of the take and of the template."""

    crowd: Any
    """The mean likeness of both to the cohort. A shared language or handset raises it."""

    share: Any
    """How full the cohort is, from 0 to 1."""

    def terms(self) -> list[Any]:
        """One for each of the `Weights`."""
        own, likeness, crowd, share = self
        return [own, likeness, 1, *(share * term for term in (own, likeness, crowd, 1))]


class Weights(msgspec.Struct, frozen=True):
    alone: tuple[float, float, float]
    """Of our score, the likeness and a constant."""

    in_company: tuple[float, float, float, float]
    """What a full cohort adds: of our score, the likeness, the crowd's likeness and a constant."""


def findings_of(
    own: float, voice: Embeddings, take: Embedding, cohort: Sequence[Embeddings]
) -> Findings:
    mean, others = voice.direction, [_unit(other) for other in cohort[:FULL_COHORT]]
    crowd = float(np.mean([float(other @ (mean + take) / 2) for other in others] or [0]))
    return Findings(own, float(mean @ take), crowd, len(others) / FULL_COHORT)


def weighed(found: Findings, weights: Weights | None) -> Any:
    """Without weights, our own score stands."""
    if not weights:
        return found.own
    pairs = zip((*weights.alone, *weights.in_company), found.terms(), strict=True)
    return sum(weight * term for weight, term in pairs)


def _unit(voice: Embeddings) -> NDArray[np.floating]:
    return voice.mean / np.linalg.norm(voice.mean)
