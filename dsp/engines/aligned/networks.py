"""Running the two small networks, an encoder of traits and a voter, and adding what they find."""

import math

import msgspec
import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames, product

# They are fitted apart and then added, since a voter that saw the traits did worse on new corpora.
_OF_VOTES, _OF_TRAITS = 0.65, 0.4
_EVEN_GAP = -0.95  # the `trait_gap` that is evidence neither way

Matrix = list[list[float]]


class Network(msgspec.Struct, frozen=True):
    """Two layers, each with its bias."""

    hidden: Matrix
    bias: list[float]
    last: Matrix
    base: list[float]


class Runner:
    def __init__(self, network: Network) -> None:
        self._layers = [np.array(part, np.float32) for part in msgspec.structs.astuple(network)]

    def __call__(self, inputs: Frames) -> Frames:
        return _two_layers(inputs, *self._layers)


@kernel
def evidence_from(votes: Frames, gap: float) -> float:
    """That both sides are one speaker. Each row of `votes` has a vote and the log of its weight."""
    voted = total = 0.0
    for slot in range(len(votes)):
        weight = math.exp(votes[slot, 1])
        voted, total = voted + weight * votes[slot, 0], total + weight
    return _OF_VOTES * voted / total + _OF_TRAITS * (_EVEN_GAP - gap)


@kernel
def _two_layers(inputs: Frames, hidden: Frames, bias: Frames, last: Frames, base: Frames) -> Frames:
    """`relu(inputs @ hidden + bias) @ last + base`."""
    units = product(inputs, hidden)
    for t in range(len(units)):
        for k in range(len(bias)):
            units[t, k] = max(units[t, k] + bias[k], np.float32(0))
    outputs = product(units, last)
    for t in range(len(outputs)):
        for k in range(len(base)):
            outputs[t, k] += base[k]
    return outputs
