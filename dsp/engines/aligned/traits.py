"""Traits: what a small network finds in 200 ms of speech that is steady in a person.

They are worked out from features, and never stored. So any template gains from a new fit.
"""

import math

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import CEPSTRA, noise_levels
from voiceline.dsp.engines.aligned.comparison import FLOORS, centred_cepstra
from voiceline.dsp.engines.aligned.features import BANDS, PITCHES, UNIT, Features, Rows
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

_LAGS = -4, -2, 0, 2, 4

INPUTS = PITCHES + 2 + len(_LAGS) * CEPSTRA
"""How well each pitch fits a frame, the `noise_levels`, and the cepstra around that frame."""


def inputs_of(take: Features, beside: Features) -> Frames:
    """What the network is given for each frame, under the noise of both sides."""
    floor = FLOORS[np.maximum(take.noise, beside.noise)]
    return _inputs(take.frames, floor, centred_cepstra(take.frames, floor))


@kernel
def _inputs(rows: Rows, floor: Frames, cepstra: Frames) -> Frames:
    inputs, (low, high) = np.empty((len(rows), INPUTS), np.float32), noise_levels(floor)
    for t in range(len(rows)):
        for k in range(PITCHES):
            inputs[t, k] = rows[t, BANDS + k] / np.float32(UNIT)
        inputs[t, PITCHES], inputs[t, PITCHES + 1] = low, high
        for n, lag in enumerate(_LAGS):
            near = min(max(t + lag, 0), len(rows) - 1)
            for k in range(CEPSTRA):
                inputs[t, PITCHES + 2 + n * CEPSTRA + k] = cepstra[near, k]
    return inputs


@kernel
def trait_gap(template: Frames, take: Frames, i: Indices, j: Indices) -> float:
    """The log of 1 less the cosine between the traits along a path.

    The network gives small traits to a frame that says little of the speaker, so it counts little.
    """
    shared, size = 0.0, 1e-9
    for step in range(len(i)):
        x, y = template[i[step]], take[j[step]]
        both = one = other = np.float32(0)
        for k in range(len(x)):
            both, one, other = both + x[k] * y[k], one + x[k] * x[k], other + y[k] * y[k]
        shared, size = shared + float(both), size + math.sqrt(one * other)
    return math.log(1.001 - shared / size)
