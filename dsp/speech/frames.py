"""Speech as a matrix, with one row for each frame."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel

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
    """`frames @ matrix`, without BLAS, which would wake threads that then spin."""
    if frames.shape[1] != len(matrix):
        raise ValueError("the matrix needs a row for each column of the frames")
    out = np.zeros((len(frames), matrix.shape[1]), np.float32)
    for t in range(len(frames)):
        for group in range(len(matrix) // 8):  # eight rows a pass save most stores
            for m in range(matrix.shape[1]):
                total = out[t, m]
                for k in range(8):
                    total += frames[t, 8 * group + k] * matrix[8 * group + k, m]
                out[t, m] = total
        for k in range(len(matrix) // 8 * 8, len(matrix)):
            for m in range(matrix.shape[1]):
                out[t, m] += frames[t, k] * matrix[k, m]
    return out
