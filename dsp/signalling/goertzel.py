"""A bank of eight Goertzel filters, run over 5 ms blocks.

Each filter gives a phasor, not just a power, so that blocks add up to windows of any length and
the turn of phase from one to the next tells a tone's exact frequency.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.lanes import LANES, load, repeated, store

BLOCK = 40
"""Samples in a block."""

FILTERS = LANES // 2

Phasors = NDArray[np.float32]
"""The last two axes are (real or imaginary part, filter)."""


class Sine(NamedTuple):
    """The steady sine that best fits a window."""

    power: float
    offset: float  # Hz above the filter's frequency
    first: float  # `power` as the first block bears it out: near 0 if the sine starts later
    last: float


def tune(frequencies: Sequence[float], samples: int = 1) -> Phasors:
    """How far each of these frequencies turns in so many samples."""
    angles = 2 * np.pi * samples / RATE * np.resize(frequencies, FILTERS)
    return np.array([np.cos(angles), np.sin(angles)], np.float32)


@kernel
def goertzel(samples: Samples, tuning: Phasors, blocks: Phasors) -> None:
    """Fill `blocks` with each block's phasors, as of its end. `tuning` is `tune(frequencies)`."""
    # Each filter runs in two lanes: one gives its real part, and the other its imaginary part.
    factors = np.empty((2, LANES), np.float32)
    for k in range(LANES):
        factors[0, k], factors[1, k] = 2 * tuning[0, k % FILTERS], k < FILTERS
    gain, is_real = load(factors, 0), load(factors, LANES)
    for block in range(len(blocks)):
        sound, last, before = samples[block * BLOCK :], repeated(0), repeated(0)
        for n in range(BLOCK):
            last, before = repeated(sound[n]) - before + gain * last, last
        store(blocks, block * LANES, load(tuning, 0) * last - is_real * before)


@kernel
def fit_sine(blocks: Phasors, turns: Phasors, k: int) -> Sine:
    """Measure the tone in or near filter `k`. `turns` is `tune(frequencies, BLOCK)`."""

    def phasor(n: int) -> complex:
        return complex(blocks[n, 0, k], blocks[n, 1, k])

    turn = complex(turns[0, k], turns[1, k])
    step = previous = 0j
    for n in range(1, len(blocks) - 1):  # by threes, since one block lets in other tones
        three = phasor(n - 1) * turn + phasor(n) + phasor(n + 1) * turn.conjugate()
        step += three * previous.conjugate()
        previous = three
    step *= 1 / math.sqrt(step.real**2 + step.imag**2)  # how far the tone really turns in a block
    first = total = phasor(0)
    for n in range(1, len(blocks)):
        first, total = first * step, total * step + phasor(n)
    drift = step * turn.conjugate()
    gauge = total.conjugate() * (2 / BLOCK**2 / len(blocks))
    return Sine(
        power=(total * gauge).real / len(blocks),
        offset=math.atan2(drift.imag, drift.real) * RATE / (2 * math.pi * BLOCK),
        first=(first * gauge).real,
        last=(phasor(len(blocks) - 1) * gauge).real,
    )
