"""The constants that scripts/fit finds for the phrase."""

from pathlib import Path
from typing import Annotated

import msgspec

from voiceline.dsp.engines.aligned.calibration import TERMS
from voiceline.dsp.engines.aligned.comparison import MEASURES
from voiceline.dsp.engines.aligned.networks import Network

FITTED = Path(__file__).with_name("fitted.json")


def _exactly(count: int) -> msgspec.Meta:
    return msgspec.Meta(min_length=count, max_length=count)


class AlignedModel(msgspec.Struct, frozen=True):
    encoder: Network
    """From the `inputs_of` a frame to its traits."""

    voter: Network
    """From the measures of a slot to its vote and weight."""

    calibration: Annotated[list[float], _exactly(len(TERMS))]
    """The weight of each of `terms` in the log-likelihood ratio."""

    second_take: tuple[float, float]
    """The gain and offset that turn the mean of two takes' ratios into that of both."""

    same_phrase: Annotated[list[float], _exactly(MEASURES)]
    """The weight of each measure in `Scorer.wording`."""

    same_person: float
    """The kinship above which two customers are probably one."""

    odd: float
    """The `weakest_cut` below which an enrolment's takes are not of one voice and phrase."""


def read_model(path: Path = FITTED) -> AlignedModel:
    return msgspec.json.decode(path.read_bytes(), type=AlignedModel)
