"""Dynamic time warping, with the steps of Sakoe and Chiba (1978) or of Furui (1981, II-C)."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.jit import kernel
from voiceline.dsp.lanes import LANES, Lanes, load, repeated, store
from voiceline.dsp.speech.frames import Frames, widened

Indices = NDArray[np.int64]

_FAR = np.float32(1e30)


class Steps(IntEnum):
    SYMMETRIC = 0
    """Either side may wait for the other; a diagonal step counts twice. The ends are fixed."""

    SLOPE = 1
    """For each guide frame the other side moves by 0, 1 or 2, and never by 0 twice running."""


class Metric(IntEnum):
    SQUARED = 0
    EUCLIDEAN = 1
    SQUARED_CITY_BLOCK = 2


_SQUARED, _CITY_BLOCK = Metric.SQUARED.value, Metric.SQUARED_CITY_BLOCK.value


class WarpingPath(NamedTuple):
    """Frame `guide[k]` goes with frame `other[k]`."""

    distance: float
    """The mean along the path, so that it does not grow with length."""

    guide: Indices
    other: Indices


def align(
    guide: Frames,
    other: Frames,
    *,
    steps: Steps = Steps.SYMMETRIC,
    metric: Metric = Metric.EUCLIDEAN,
    band: int | None = None,
    slack: int = 0,
) -> WarpingPath:
    """The cheapest path through two sequences of frames, within `band` frames of the diagonal.

    Under `Steps.SLOPE` the path may skip `slack` frames at either end of `other`, or reach its end
    `slack` guide frames early. If no path obeys the rule, the diagonal is taken.
    """
    if not (guide.ndim == 2 and guide.size and other.size and guide.shape[1:] == other.shape[1:]):
        raise ValueError(f"cannot align frames of shapes {guide.shape} and {other.shape}")
    rows, columns = np.ascontiguousarray(guide, np.float32), np.ascontiguousarray(other, np.float32)
    reach = len(other) if band is None else band
    if steps is Steps.SLOPE:
        return WarpingPath(*_slope(frame_costs(rows, columns, metric.value, reach), reach, slack))
    return WarpingPath(*align_symmetric(rows, columns, metric.value, reach, 0.0))


@kernel
def _span(n: int, rows: int, columns: int, band: int) -> tuple[int, int]:
    """The columns of row n that lie in the band."""
    middle = n * (columns - 1) // max(rows - 1, 1)
    return max(0, middle - band), min(columns, middle + band + 1)


@kernel
def frame_costs(guide: Frames, other: Frames, metric: int, band: int) -> Frames:
    """The distance between each pair of frames; outside the band it is left unset."""
    rows, columns, across = len(guide), len(other), widened(other.T)
    width = across.shape[1]
    costs, totals = np.empty((rows, columns), np.float32), np.empty((4, width), np.float32)
    for n in range(0, rows, 4):  # four sums at once keep the processor busy
        u, v, w = min(n + 1, rows - 1), min(n + 2, rows - 1), min(n + 3, rows - 1)
        low, high = _span(n, rows, columns, band)[0], _span(w, rows, columns, band)[1]
        for m in range(low - low % LANES, high, LANES):
            a = b = c = d = repeated(0)
            for k in range(len(across)):
                values = load(across, k * width + m)
                a = a + _term(values - repeated(guide[n, k]), metric)
                b = b + _term(values - repeated(guide[u, k]), metric)
                c = c + _term(values - repeated(guide[v, k]), metric)
                d = d + _term(values - repeated(guide[w, k]), metric)
            for row, total in (0, a), (1, b), (2, c), (3, d):
                store(totals, row * width + m, total)
        for row in range(w + 1 - n):
            sums, cost = totals[row, low:high], costs[n + row, low:high]
            for m in range(len(cost)):
                cost[m] = _distance(sums[m], metric)
    return costs


@kernel
def _term(gap: Lanes, metric: int) -> Lanes:
    return abs(gap) if metric == _CITY_BLOCK else gap * gap


@kernel
def _distance(total: float, metric: int) -> float:
    if metric == _SQUARED:
        return total
    return total * total if metric == _CITY_BLOCK else math.sqrt(total)


def align_symmetric(
    guide: Frames, other: Frames, metric: int, band: int, stall: float
) -> tuple[float, Indices, Indices]:
    """`align` with `Steps.SYMMETRIC`, of frames that need no checks. A wait costs `stall` more."""
    band = max(band, len(other) // len(guide) + 1)  # or the band would come apart
    return _symmetric(frame_costs(guide, other, metric, band), band, stall)


@kernel
def _symmetric(costs: Frames, band: int, stall: float) -> tuple[float, Indices, Indices]:
    (rows, columns), wait = costs.shape, np.float32(stall)
    total = np.full((rows + 1, columns + 1), _FAR, np.float32)
    total[0, 0] = 0
    for n in range(rows):
        low, high = _span(n, rows, columns, band)
        cost, above, here, left = costs[n, low:high], total[n, low:], total[n + 1, low + 1 :], _FAR
        for m in range(len(cost)):
            waiting = cost[m] + wait
            downwards = min(above[m] + cost[m] + cost[m], above[m + 1] + waiting)
            left = here[m] = min(downwards, left + waiting)
    path = np.empty((2, rows + columns), np.int64)
    n, m, at = rows - 1, columns - 1, rows + columns
    while n >= 0 and m >= 0:
        at -= 1
        path[0, at], path[1, at] = n, m
        if total[n, m] + costs[n, m] <= min(total[n, m + 1], total[n + 1, m]) + wait:
            n, m = n - 1, m - 1
        elif total[n, m + 1] < total[n + 1, m]:
            n -= 1
        else:
            m -= 1
    return total[rows, columns] / (rows + columns), path[0, at:], path[1, at:]


@kernel
def _slope(costs: Frames, band: int, slack: int) -> tuple[float, Indices, Indices]:
    rows, columns = costs.shape
    # Totals of the paths that moved on to each cell, and of all paths; two columns of padding.
    moved = np.full((rows, columns + 2), _FAR, np.float32)
    best = np.full((rows, columns + 2), _FAR, np.float32)
    for m in range(min(slack + 1, _span(0, rows, columns, band)[1])):
        moved[0, m + 2] = best[0, m + 2] = costs[0, m]
    for n in range(1, rows):
        low, high = _span(n, rows, columns, band)
        cost, above, stayed = costs[n, low:high], best[n - 1, low:], moved[n - 1, low + 2 :]
        moving, either = moved[n, low + 2 :], best[n, low + 2 :]
        for m in range(len(cost)):
            moving[m] = cost[m] + min(above[m], above[m + 1])
            either[m] = min(moving[m], cost[m] + stayed[m])

    distance, last, m = np.inf, -1, -1
    for n in range(max(0, rows - 1 - slack), rows):
        for end in range(max(0, columns - 1 - slack) if n == rows - 1 else columns - 1, columns):
            if best[n, end + 2] < _FAR and best[n, end + 2] / (n + 1) < distance:
                distance, last, m = best[n, end + 2] / (n + 1), n, end
    if last < 0:
        other, distance = np.empty(rows, np.int64), 0.0
        for n in range(rows):
            other[n] = _span(n, rows, columns, 0)[0]
            distance += costs[n, other[n]] / rows
        return distance, np.arange(rows), other
    other, waited = np.empty(last + 1, np.int64), False
    for n in range(last, -1, -1):
        other[n] = m
        waited = not waited and best[n, m + 2] < moved[n, m + 2]
        if n and not waited:
            m -= 1 if best[n - 1, m + 1] <= best[n - 1, m] else 2
    return distance, np.arange(last + 1), other
