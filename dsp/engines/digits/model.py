"""The constants that scripts/fit finds for the digits. The encoder of traits is the phrase's."""

from pathlib import Path

import msgspec

from voiceline.dsp.engines.aligned.networks import Matrix, Network

FITTED = Path(__file__).with_name("fitted.json")


class DigitsModel(msgspec.Struct, frozen=True):
    shapes: Matrix
    """For `colour_gaps`."""

    voter: Network
    """From the measures of a slot to its vote and weight."""

    calibration: list[float]
    """The weight of each of `terms` in the log-likelihood ratio."""

    same_language: list[float]
    """The weight of each measure in the test that two customers name the digits alike."""

    same_person: float
    """The kinship above which two customers are probably one."""


def read_model(path: Path = FITTED) -> DigitsModel:
    return msgspec.json.decode(path.read_bytes(), type=DigitsModel)
