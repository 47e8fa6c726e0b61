"""The constants that scripts/fit/digits.py finds, and how evidence becomes a likelihood ratio."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from voiceline.dsp.engines.aligned.model import Numbers

FITTED = Path(__file__).with_name("fitted.json")

COHORT = 3

_FAR, _NEAR = -0.9, -0.45  # kinships


class DigitsModel(msgspec.Struct, frozen=True):
    shapes: list[list[float]]
    """For `colour_gaps`."""

    hidden: list[list[float]]
    output: list[tuple[float, float]]
    """The two layers of the network that `weigh` runs."""

    calibration: list[float]
    """The weight of each of `terms` in the log-likelihood ratio."""

    same_language: list[float]
    """The weight of each measure in the test that two customers name the digits alike."""

    same_person: float
    """The kinship above which two customers are probably one."""


def read_model(path: Path = FITTED) -> DigitsModel:
    return msgspec.json.decode(path.read_bytes(), type=DigitsModel)


def terms(
    evidence: Numbers, cohort_score: Numbers, kinships: Sequence[float], spread: float, sayings: int
) -> list[Any]:
    """What calibration weighs, for one claim on a template or for arrays of them.

    `cohort_score` is the mean evidence for the cohort. The cohort counts as far as it is full and
    near: a lead over few or distant neighbours means little.
    """
    share = sum(min(max((kin - _FAR) / (_NEAR - _FAR), 0), 1) for kin in kinships) / COHORT
    company = evidence, cohort_score, 1 / sayings, 1
    return [evidence, spread, 1 / sayings, 1, *(share * term for term in company)]
