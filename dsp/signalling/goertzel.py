"""A bank of eight Goertzel filters, run over 5 ms blocks.

Each filter gives a phasor, not just a power, so that blocks add up to windows of any length and
the turn of phase from one to the next tells a tone's exact frequency.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.jit import kernel

BLOCK = 40
"""Samples in a block."""

FILTERS = 8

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
    for n in range(len(blocks)):
        _filter_block(samples[n * BLOCK :], tuning, blocks[n])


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


def _vector_code(_: Any, block: Any, tuning: Any, phasors: Any) -> Any:
    """Run the filters as the lanes of one vector; numba's own loop of eight is ten times slower."""
    if any(
        array.dtype != types.float32 or array.layout != "C" for array in (block, tuning, phasors)
    ):
        return None  # numba's way to refuse the types
    single, index = ir.FloatType(), ir.IntType(32)
    lanes, fused = ir.VectorType(single, FILTERS), ["contract"]

    def emit(context: Any, code: Any, signature: Any, arrays: Any) -> None:
        def address(argument: int, item: int, kind: Any = lanes) -> Any:
            array = context.make_array(signature.args[argument])(context, code, arrays[argument])
            return code.bitcast(code.gep(array.data, [index(item)]), kind.as_pointer())

        cosine, sine = (code.load(address(1, item), align=4) for item in (0, FILTERS))
        gain = code.fadd(cosine, cosine)
        last = before = zero = lanes(None)
        for n in range(BLOCK):  # last, before = sample - before + gain * last, last
            sample = code.insert_element(zero, code.load(address(0, n, single)), index(0))
            sample = code.shuffle_vector(sample, zero, ir.VectorType(index, FILTERS)(None))
            fed = code.fsub(sample, before, flags=fused)
            last, before = code.fadd(fed, code.fmul(gain, last, flags=fused), flags=fused), last
        code.store(code.fsub(code.fmul(cosine, last), before), address(2, 0), align=4)
        code.store(code.fmul(sine, last), address(2, FILTERS), align=4)

    return types.none(block, tuning, phasors), emit


_filter_block = intrinsic(_vector_code)
