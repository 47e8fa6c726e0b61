"""Linear prediction by the autocorrelation method (Makhoul, 1975), many frames at a time.

The recursions run with the frames along the inner axis, where the processor does eight at once.
"""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames

_WHITE = 1e-6  # a floor 60 dB down keeps a pure tone's filter stable
_SILENCE = 1e-20


class Prediction(NamedTuple):
    """For each frame, x[n] is predicted as the sum of predictor[k] * x[n - 1 - k]."""

    predictor: Frames
    reflection: Frames
    error: Frames
    """The energy left unpredicted: one value a frame."""


@kernel
def autocorrelate(frames: Frames, order: int) -> Frames:
    """Lags 0 to `order` of frames that are already windowed."""
    lags = np.zeros((len(frames), order + 1), np.float32)
    for t in range(len(frames)):
        for lag in range(order + 1):
            early, late, total = frames[t], frames[t, lag:], 0.0
            for n in range(len(late)):
                total += early[n] * late[n]
            lags[t, lag] = total
    return lags


def levinson(lags: Frames) -> Prediction:
    """Solve each row of lags 0 to p for a predictor of order p."""
    predictor, reflection, error = levinson_by_lag(np.ascontiguousarray(lags.T, np.float64))
    return Prediction(_by_frame(predictor), _by_frame(reflection), error.astype(np.float32))


def cepstra(predictor: Frames, count: int) -> Frames:
    """Coefficients 1 to `count` of each all-pole model's cepstrum (Atal, 1974)."""
    return _by_frame(cepstra_by_lag(np.ascontiguousarray(predictor.T, np.float32), count))


def _by_frame(columns: Frames) -> Frames:
    return np.ascontiguousarray(columns.T, np.float32)


@kernel
def levinson_by_lag(lags: Frames) -> tuple[Frames, Frames, Frames]:
    """`levinson` with a column for each frame."""
    order, count = len(lags) - 1, lags.shape[1]
    predictor, before = np.zeros((order, count), lags.dtype), np.zeros((order, count), lags.dtype)
    reflection, error = np.zeros((order, count), lags.dtype), np.zeros(count, lags.dtype)
    for t in range(count):
        error[t] = lags[0, t] * (1 + _WHITE) + _SILENCE
    for i in range(order):
        new, lag = reflection[i], lags[i + 1]
        for j in range(i):
            coefficient, earlier = predictor[j], lags[i - j]
            for t in range(count):
                new[t] -= coefficient[t] * earlier[t]
        before, predictor = predictor, before
        last = predictor[i]
        for t in range(count):
            last[t] = new[t] = (new[t] + lag[t]) / error[t]
            error[t] *= 1 - new[t] ** 2
        for j in range(i):
            coefficient, old, mirrored = predictor[j], before[j], before[i - 1 - j]
            for t in range(count):
                coefficient[t] = old[t] - new[t] * mirrored[t]
    return predictor, reflection, error


@kernel
def cepstra_by_lag(predictor: Frames, count: int) -> Frames:
    """`cepstra` with a column for each frame."""
    order, frames = predictor.shape
    out = np.zeros((count, frames), np.float32)
    for n in range(count):
        if n < order:
            for t in range(frames):
                out[n, t] = predictor[n, t]
        for k in range(min(n, order)):
            share = np.float32((n - k) / (n + 1))
            row, coefficient, earlier = out[n], predictor[k], out[n - 1 - k]
            for t in range(frames):
                row[t] += share * coefficient[t] * earlier[t]
    return out
