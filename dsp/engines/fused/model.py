"""A speaker model with its calibration, which is found by the network's signature."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec

from voiceline.dsp.engines.fused.network import (
    ModelError,
    Network,
    Window,
    is_same_model,
    trained_window,
)
from voiceline.dsp.engines.fused.weights import Weights

FITTED = Path(__file__).with_name("fitted.json")


class Fusion(msgspec.Struct, frozen=True):
    """The calibration of one network. A part that has no weights is judged without the network."""

    signature: list[float]
    phrase: Weights | None = None
    digits: Weights | None = None


class Model(NamedTuple):
    network: Network
    fusion: Fusion

    @property
    def is_shipped(self) -> bool:
        return self.fusion in shipped()


@cache
def open_model(path: Path) -> Model:
    """Ready to judge with, or `ModelError`."""
    model = model_at(path)
    if not (model.fusion.phrase or model.fusion.digits):
        raise ModelError(
            f"the speaker model {path} has no calibration: "
            "run `voiceline calibrate CORPUS --engine fused --apply`"
        )
    return model


def model_at(path: Path) -> Model:
    """With the calibration that ships for this network, or the one beside it, or a blank one."""
    for window in get_args(Window):  # a calibration holds to the window that it was made with
        signature = (network := Network(path, window)).signature()
        for fusion in *shipped(), *_own(fusion_file(path)):
            if is_same_model(fusion.signature, signature):
                return Model(network, fusion)
    network = Network(path, trained_window(path))
    return Model(network, blank(network))


def blank(network: Network) -> Fusion:
    return Fusion([round(float(value), 5) for value in network.signature()])


def fusion_file(model: Path) -> Path:
    return model.with_name(f"{model.name}.calibration.json")


@cache
def shipped() -> list[Fusion]:
    return msgspec.json.decode(FITTED.read_bytes(), type=list[Fusion])


def _own(file: Path) -> list[Fusion]:
    try:
        return [msgspec.json.decode(file.read_bytes(), type=Fusion)] if file.exists() else []
    except (OSError, msgspec.DecodeError) as error:
        raise ModelError(f"cannot read the calibration {file}: {error}") from None
