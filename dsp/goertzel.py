"""A bank of Goertzel filters, run over 5 ms blocks.

Each filter gives a phasor, not just a power, so that blocks add up to windows of any length and
the drift of phase from one to the next tells a tone's exact frequency.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dsp.audio import RATE, Samples
from dsp.jit import kernel

BLOCK = 40
"""Samples in a block."""

Bank = NDArray[np.float32]
"""The cosines and the sines of the filters' angles per sample: shape (2, filters)."""


def tune(frequencies: Sequence[float]) -> Bank:
    angles = 2 * np.pi / RATE * np.array(frequencies)
    return np.array([np.cos(angles), np.sin(angles)], np.float32)


@kernel
def goertzel(block: Samples, bank: Bank, phasors: NDArray[np.float32]) -> None:
    """Write each filter's real and imaginary part, as of the block's end, to `phasors`.

    The block's length is fixed so that the compiler unrolls it and runs the filters side by side.
    """
    for k in range(bank.shape[1]):
        cosine, sine = bank[0, k], bank[1, k]
        gain = cosine + cosine
        last = before = np.float32(0)
        for n in range(BLOCK):
            last, before = block[n] - before + gain * last, last
        phasors[0, k] = cosine * last - before
        phasors[1, k] = sine * last
