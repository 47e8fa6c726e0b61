"""LPC cepstra from the bands of a take, and how those of two takes differ along a path."""

import math

import numpy as np

from voiceline.dsp.engines.aligned.features import BANDS, UNIT, Rows
from voiceline.dsp.engines.slots import Slots
from voiceline.dsp.jit import kernel
from voiceline.dsp.lanes import LANES
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames, product, slopes
from voiceline.dsp.speech.lpc import cepstra_by_lag, levinson_by_lag

CEPSTRA, LOG_GAIN = 16, 0
"""The columns of cepstra: the log gain, then 15 coefficients."""

POWER = (np.arange(256, dtype=np.float32) / UNIT) ** 4
"""What each byte of a band stands for."""

_ANGLES = np.outer(np.arange(CEPSTRA), np.pi * (np.arange(BANDS) + 0.5) / BANDS)
_TO_LAGS = np.asarray(np.cos(_ANGLES) / BANDS, np.float32)
_LIFTER = np.sqrt(np.arange(CEPSTRA, dtype=np.float32))

# The reach and the weight of: the cepstra themselves, their quick slopes, and their slow slopes.
_VIEWS = (0, 1), (2, 6), (7, 12)

# Cepstra are measured in groups, from coarse to fine. These are the sizes of the groups.
_OF_CEPSTRA, _OF_QUICK_SLOPES, _OF_SLOW_SLOPES = (1, 3, 5, 7), (1, 5, 10), (6, 10)
_SIZES = _OF_CEPSTRA + _OF_QUICK_SLOPES + _OF_SLOW_SLOPES

GROUPS = len(_SIZES)

_TO_GROUPS = np.repeat(np.eye(GROUPS, dtype=np.float32), _SIZES, axis=0)


@kernel
def cepstra(rows: Rows, floor: Frames, order: int, gain: float) -> Frames:
    """Of rows that begin with bands, once the floor is added. `gain` weighs the log gain."""
    count = len(rows)
    power = np.ones((BANDS, count + -count % LANES), np.float32)  # whole vectors are quickest
    for k in range(BANDS):
        for t in range(count):
            power[k, t] = POWER[rows[t, k]] + floor[k]
    to_lags = _TO_LAGS[: order + 1].copy()  # a constant would need a `product` compiled for it
    predictor, _, error = levinson_by_lag(product(to_lags, power))
    coefficients = cepstra_by_lag(predictor, CEPSTRA - 1)
    found = np.empty((count, CEPSTRA), np.float32)
    for t in range(count):
        found[t, LOG_GAIN] = gain * math.log(error[t])
        for k in range(1, CEPSTRA):
            found[t, k] = _LIFTER[k] * coefficients[k - 1, t]
    return found


@kernel
def with_slopes(frames: Frames, reach: int, weight: float) -> Frames:
    """Cepstra, followed by their slopes."""
    moving, out = slopes(frames, reach), np.empty((len(frames), 2 * CEPSTRA), np.float32)
    for t in range(len(frames)):
        for k in range(min(frames.shape[1], CEPSTRA)):
            out[t, k], out[t, CEPSTRA + k] = frames[t, k], np.float32(weight) * moving[t, k]
    return out


@kernel
def noise_levels(floor: Frames) -> tuple[float, float]:
    """The log of the mean floor in the low bands, and in the high."""
    return math.log(floor[: BANDS // 2].mean()), math.log(floor[BANDS // 2 :].mean())


def measure_spectrum(slots: Slots, a: Frames, b: Frames) -> None:
    """Fill in `spectrum`: for each group, the log of the gap between two sides, and of their size.

    The sides are cepstra `along` one path. Their slopes, over about 100 and 260 ms, are taken
    along the path and not in time, so that a change of pace does not alter them.
    """
    sums = product(_mean_squares(a, b, len(slots)), _TO_GROUPS)
    slots["spectrum"] = np.log(sums + np.float32(0.003)).reshape(-1, 2, GROUPS).swapaxes(1, 2)


def gaps_among(measures: int) -> Frames:
    """For a slot that begins with `spectrum`: 1 for each measure that is a gap, and else 0."""
    return np.isin(range(measures), range(0, 2 * GROUPS, 2)).astype(np.float32)


@kernel
def along(frames: Frames, path: Indices, weights: Frames) -> Frames:
    """The cepstra at each step of a path, less their mean, which is what is left of the handset."""
    out, mean = np.empty((len(path), CEPSTRA), np.float32), np.zeros(CEPSTRA, np.float32)
    total, columns = np.float32(0), min(frames.shape[1], CEPSTRA)
    for step in range(len(path)):
        frame, weight, total = path[step], weights[step], total + weights[step]
        for k in range(columns):
            mean[k] += weight * frames[frame, k]
    for step in range(len(path)):
        frame = path[step]
        for k in range(columns):
            out[step, k] = frames[frame, k] - mean[k] / total
    return out


@kernel
def steps_of(slot: int, slots: int, length: int) -> tuple[int, int]:
    """The steps in one of the equal parts of a path."""
    first = slot * length // slots
    return first, max((slot + 1) * length // slots, first + 1)


@kernel
def _mean_squares(a: Frames, b: Frames, slots: int) -> Frames:
    """Two rows for each slot: of the gap between the sides, and of the sides themselves."""
    means = np.zeros((2 * slots, len(_TO_GROUPS)), np.float32)
    for view, (reach, weight) in enumerate(_VIEWS):
        one, other = (slopes(a, reach), slopes(b, reach)) if reach else (a, b)
        for slot in range(slots):
            first, stop = steps_of(slot, slots, len(a))
            gap, size = means[2 * slot, view * CEPSTRA :], means[2 * slot + 1, view * CEPSTRA :]
            share = np.float32(weight**2 / (stop - first))
            for step in range(first, stop):
                for k in range(a.shape[1]):
                    x, y = one[step, k], other[step, k]
                    gap[k] += share * (x - y) ** 2
                    size[k] += share * (x * x + y * y)
    return means
