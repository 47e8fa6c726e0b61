"""The constants that scripts/fit/aligned.py finds, and how measures become a likelihood ratio."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.engines.aligned.comparison import MEASURES, SLOT
from voiceline.dsp.engines.slots import columns_of
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames, product

FITTED = Path(__file__).with_name("fitted.json")

HIDDEN = 32
COHORT = 5
TERMS = 11
_FAR, _NEAR = -0.6, -0.12  # kinships
_USUAL_FRAMES, _BRIEF_FRAMES = 100, 80
_USUAL_WITHIN = 0.5  # the evidence between two takes by one person
_MARGIN = 1.0  # strangers whom the network has never heard score higher than those in its fit
_QUIET = -3.2  # the log of the floor on a clean line

_LOW_NOISE, _HIGH_NOISE = columns_of(SLOT, "noise")

Numbers = float | NDArray[np.floating]


def _exactly(count: int) -> msgspec.Meta:
    return msgspec.Meta(min_length=count, max_length=count)


class AlignedModel(msgspec.Struct, frozen=True):
    hidden: Annotated[list[Annotated[list[float], _exactly(HIDDEN)]], _exactly(MEASURES)]
    output: Annotated[list[tuple[float, float]], _exactly(HIDDEN)]
    """The two layers of the network that `weigh` runs."""

    calibration: Annotated[list[float], _exactly(TERMS)]
    """The weight of each of `terms` in the log-likelihood ratio."""

    second_take: tuple[float, float]
    """The gain and offset that turn the mean of two takes' ratios into that of both."""

    same_phrase: Annotated[list[float], _exactly(MEASURES)]
    """The weight of each measure in `wording`."""

    same_person: float
    """The kinship above which two customers are probably one."""

    odd: float
    """The `weakest_cut` below which an enrolment's takes are not of one voice and phrase."""


def read_model(path: Path = FITTED) -> AlignedModel:
    return msgspec.json.decode(path.read_bytes(), type=AlignedModel)


@kernel
def votes(measures: Frames, hidden: Frames, output: Frames) -> Frames:
    """For each slot, the network's vote and the logarithm of its weight in the result."""
    units = product(measures, hidden)
    for slot in range(len(units)):
        for k in range(len(output)):
            units[slot, k] = max(units[slot, k], 0)
    return product(units, output)


def weigh(measures: Frames, hidden: Frames, output: Frames) -> float:
    """The evidence for one speaker: the weighted mean of the `votes`."""
    return _mean_vote(votes(measures, hidden, output))


@kernel
def _mean_vote(cast: Frames) -> float:
    evidence = total = 0.0
    for slot in range(len(cast)):
        vote, trust = cast[slot, 0], cast[slot, 1]
        evidence, total = evidence + math.exp(trust) * vote, total + math.exp(trust)
    return evidence / total


@kernel
def wording(measures: Frames, weights: Frames) -> float:
    """Positive if two takes hold the same words, whoever they are."""
    total = np.float32(0)
    for slot in measures:
        for k in range(MEASURES):
            total += slot[k] * weights[k]
    return float(total / len(measures))


def cohort_score_of(rivals: Sequence[Any]) -> Any:
    """From the evidence for each of a cohort: about that for the best of them, but steadier."""
    count = max(len(rivals), 1)
    mean = sum(rivals) / count
    return mean + 1.5 * (sum((rival - mean) ** 2 for rival in rivals) / count) ** 0.5


def terms(
    evidence: Numbers,
    cohort_score: Numbers,
    kinships: Sequence[float],
    agreement: float,
    merged: int,
    frames: int,
) -> list[Any]:
    """What calibration weighs, for one claim on a template or for arrays of them.

    A cohort counts as far as it is full and near: to lead few or distant neighbours means little.
    """
    nearness = (min(max((kin - _FAR) / (_NEAR - _FAR), 0), 1) for kin in kinships)
    share = sum(nearness) / COHORT
    length = math.log(frames / _USUAL_FRAMES)
    alone = [evidence, agreement, 1 / merged, length, evidence * length, 1]
    return alone + [share * term for term in (evidence, agreement, 1 / merged, cohort_score, 1)]


def caution(measures: Frames, frames: int) -> float:
    """What every score loses: more for a brief or noisy phrase, which lets more strangers near."""
    brevity = math.log(_BRIEF_FRAMES / frames)
    noise = float(measures[0, _LOW_NOISE] + measures[0, _HIGH_NOISE]) / 2 - _QUIET
    return _MARGIN + 2.5 * max(brevity, 0) + 0.4 * min(max(noise, 0), 1)


def weakest_cut(evidence: NDArray[np.floating]) -> tuple[float, int]:
    """How well takes hold together, from the evidence for each pair; and the one to blame.

    The takes are split in two wherever the sides are least alike, judged against the likeness
    within the sides. So two people are found out even if each gives half of the takes. Nor
    can takes hold together by being equally unlike.
    """
    apart, cuts = ~np.eye(len(evidence), dtype=bool), []
    for nearest in np.argsort(-np.where(apart, evidence, np.inf)):
        for size in range(1, len(evidence) // 2 + 1):
            side = np.isin(range(len(evidence)), nearest[:size])
            across = side != side[:, None]
            within = evidence[apart & ~across] if len(evidence) > 2 else evidence[across]
            cuts.append((float(evidence[across].mean() - within.mean() / 4), int(nearest[0])))
    cohesion, odd = min(cuts)
    return min(cohesion, float(evidence[apart].mean()) - _USUAL_WITHIN / 4), odd
