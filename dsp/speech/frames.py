"""Speech as a matrix, with one row for each frame."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.lanes import LANES, load, repeated, store

Frames = NDArray[np.float32]
"""Contiguous, with one row for each frame."""

HOP = 80
"""Samples from one frame to the next: 10 ms."""

WIDTH = 240
"""Samples in a frame: 30 ms."""


def framed(samples: Samples, width: int = WIDTH, hop: int = HOP) -> Frames:
    """A read-only view of every whole frame."""
    count, (step,) = max(0, (len(samples) - width) // hop + 1), samples.strides
    return as_strided(samples, (count, width), (hop * step, step), writeable=False)


@kernel
def highest(levels: Frames, reach: int) -> Frames:
    """The highest level within `reach` frames of each, spread in ever longer steps."""
    spread, width = np.empty(len(levels) + 2 * reach, np.float32), 1
    for t in range(len(spread) if len(levels) else 0):
        spread[t] = levels[min(max(t - reach, 0), len(levels) - 1)]
    while width <= 2 * reach:
        step = min(width, 2 * reach + 1 - width)
        earlier, later = spread, spread[step:]
        spread, width = np.empty_like(later), width + step
        for t in range(len(spread)):
            spread[t] = max(earlier[t], later[t])
    return spread


def lowest(levels: Frames, reach: int) -> Frames:
    return -highest(-levels, reach)


@kernel
def slopes(frames: Frames, reach: int) -> Frames:
    """Each column's least-squares slope over `reach` frames either side; the ends are held."""
    count, columns = frames.shape
    held = np.empty((count + 2 * reach, columns), np.float32)
    for t in range(len(held) if count else 0):
        source = min(max(t - reach, 0), count - 1)
        for k in range(columns):
            held[t, k] = frames[source, k]
    flat, out = held.ravel(), np.zeros(count * columns, np.float32)  # long rows vectorise best
    for step in range(1, reach + 1):
        weight = np.float32(3 * step / (reach * (reach + 1) * (2 * reach + 1)))
        later, earlier = flat[(reach + step) * columns :], flat[(reach - step) * columns :]
        for n in range(len(out)):
            out[n] += weight * (later[n] - earlier[n])
    return out.reshape(count, columns)


@kernel
def product(frames: Frames, matrix: Frames) -> Frames:
    """`frames @ matrix`, for kernels to call. Nor does it wake BLAS's threads, which then spin."""
    if frames.shape[1] != len(matrix):
        raise ValueError("the matrix needs a row for each column of the frames")
    count, columns = len(frames), matrix.shape[1]
    wide = widened(matrix) if columns % LANES else matrix
    width = wide.shape[1]
    out = np.empty((count, width), np.float32)
    for t in range(0, count, 4):  # four sums at once keep the processor busy
        u, v, w = min(t + 1, count - 1), min(t + 2, count - 1), min(t + 3, count - 1)
        for m in range(0, width, LANES):
            a = b = c = d = repeated(0)
            for k in range(len(matrix)):
                row = load(wide, k * width + m)
                a, b = a + repeated(frames[t, k]) * row, b + repeated(frames[u, k]) * row
                c, d = c + repeated(frames[v, k]) * row, d + repeated(frames[w, k]) * row
            for n, total in (t, a), (u, b), (v, c), (w, d):
                store(out, n * width + m, total)
    return out[:, :columns].copy() if columns % LANES else out


@kernel
def widened(matrix: Frames) -> Frames:
    """A copy, with columns of zeros up to a multiple of `LANES`."""
    rows, columns = matrix.shape
    wide = np.zeros((rows, columns + -columns % LANES), np.float32)
    for k in range(rows):
        for m in range(columns):
            wide[k, m] = matrix[k, m]
    return wide
