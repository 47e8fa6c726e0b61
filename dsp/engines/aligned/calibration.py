"""How evidence becomes a log-likelihood ratio: as a weighted sum of terms.

The phrase and the digits have the same terms, and each its own weights.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

_FULL_COHORT = 3
_USUAL_FRAMES = 100
_FAR = -0.45  # evidence for a cohort that is any lower only shows that it is unlike the owner
_AS_STORED = -0.15  # so that a kinship ranks fairly beside those that 0.2.0 stored

_VOICE, _ENROLMENT = "How like the template it sounds", "How many takes enrolled, and how alike"
_LENGTH, _RIVALS = "The length of the phrase", "How like the nearest other customers it sounds"
_START = "Where every score starts"

TERMS = {
    "evidence": _VOICE,
    "evidence_if_brief": _VOICE,
    "agreement": _ENROLMENT,
    "one_over_takes": _ENROLMENT,
    "brevity": _LENGTH,
    # These count as far as the cohort is full.
    "evidence_in_company": _VOICE,
    "rivals": _RIVALS,
    "near_rivals": _RIVALS,
    "agreement_in_company": _ENROLMENT,
    "company": _START,
    "constant": _START,
}
"""In the order of `terms`, each with the heading under which `explain` counts it."""


class Qualities(NamedTuple):
    """What is known of a claim besides the evidence."""

    takes: int
    frames: int
    """Of the template."""

    agreement: float
    """How much more alike its takes were than usual."""


def terms(evidence: Any, rivals: Sequence[Any], qualities: Qualities) -> list[Any]:
    """For one claim on a template, or for arrays of them. `rivals` is the evidence for its cohort.

    A strange language or line moves all evidence up or down, and the cohort cancels that.
    """
    takes, frames, agreement = qualities
    brevity = max(math.log(_USUAL_FRAMES / frames), 0)
    alone = [evidence, evidence * brevity, agreement, 1 / takes, brevity]
    share = min(len(rivals) / _FULL_COHORT, 1) if len(rivals) > 1 else 0  # one proves nothing
    best = _about_the_best(rivals) if share else 0
    in_company = evidence, best, np.maximum(best, _FAR), agreement, 1
    return [*alone, *(share * term for term in in_company), 1]


def kinship_from(both_ways: Iterable[float], same_person: float) -> float | None:
    """From the evidence for each of two customers as the other. None if they are one person."""
    evidence = fmean(both_ways)
    return evidence + _AS_STORED if evidence < same_person else None


def _about_the_best(rivals: Sequence[Any]) -> Any:
    """Steadier than the maximum."""
    mean = sum(rivals) / len(rivals)
    return mean + (sum((rival - mean) ** 2 for rival in rivals) / len(rivals)) ** 0.5
