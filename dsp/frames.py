"""Speech as a matrix, with one row for each frame."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from dsp.audio import Samples
from dsp.jit import kernel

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
def slopes(frames: Frames, reach: int) -> Frames:
    """Each column's least-squares slope over `reach` frames either side; the ends are held."""
    count, columns = frames.shape
    out = np.zeros((count, columns), np.float32)
    for step in range(1, reach + 1):
        weight = np.float32(3 * step / (reach * (reach + 1) * (2 * reach + 1)))
        for t in range(count):
            later, earlier, row = frames[min(t + step, count - 1)], frames[max(t - step, 0)], out[t]
            for k in range(columns):
                row[k] += weight * (later[k] - earlier[k])
    return out


@kernel
def product(frames: Frames, matrix: Frames) -> Frames:
    """`frames @ matrix`, which has a multiple of 8 rows. BLAS would wake threads that then spin."""
    out = np.zeros((len(frames), matrix.shape[1]), np.float32)
    for t in range(len(frames)):
        for group in range(len(matrix) // 8):
            for m in range(matrix.shape[1]):
                total = out[t, m]
                for k in range(8):
                    total += frames[t, 8 * group + k] * matrix[8 * group + k, m]
                out[t, m] = total
    return out
