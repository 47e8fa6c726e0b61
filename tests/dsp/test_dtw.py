from functools import cache
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceline.dsp.speech.dtw import Metric, Steps, align

DISTANCES = {
    Metric.SQUARED: lambda gap: (gap**2).sum(-1),
    Metric.EUCLIDEAN: lambda gap: np.linalg.norm(gap, axis=-1),
    Metric.SQUARED_CITY_BLOCK: lambda gap: abs(gap).sum(-1) ** 2,
}
metrics, bands = st.sampled_from(Metric), st.none() | st.integers(0, 12)


@st.composite
def pairs(draw):
    rng, size = np.random.default_rng(draw(st.integers(0, 2**32 - 1))), draw(st.integers(1, 20))
    return [rng.normal(size=(draw(st.integers(1, 40)), size)).astype(np.float32) for _ in "ab"]


def plain_costs(guide, other, metric, band):
    costs = DISTANCES[metric](guide[:, None].astype(float) - other)
    diagonal = np.arange(len(guide)) * (len(other) - 1) // max(len(guide) - 1, 1)
    if band is not None:
        costs[abs(np.arange(len(other)) - diagonal[:, None]) > band] = inf
    return costs, diagonal


@given(pairs(), metrics, bands)
def test_symmetric_steps_find_the_cheapest_path(pair, metric, band):
    rows, columns = map(len, pair)
    costs, _ = plain_costs(*pair, metric, None if band is None else max(band, columns // rows + 1))

    @cache
    def total(n, m):
        if n < 0 or m < 0:
            return 0 if n == m else inf
        return costs[n, m] + min(
            total(n - 1, m - 1) + costs[n, m], total(n - 1, m), total(n, m - 1)
        )

    distance, guide, other = align(*pair, metric=metric, band=band)
    assert distance == pytest.approx(total(rows - 1, columns - 1) / (rows + columns), rel=1e-4)
    moves = np.diff([guide, other], prepend=-1)
    assert set(zip(*moves, strict=True)) <= {(0, 1), (1, 0), (1, 1)}
    assert costs[guide, other] @ moves.sum(0) / (rows + columns) == pytest.approx(distance, 1e-4)


@given(pairs(), metrics, bands, st.integers(0, 6))
def test_the_slope_rule_finds_the_cheapest_path_that_furui_allows(pair, metric, band, slack):
    rows, columns = map(len, pair)
    costs, diagonal = plain_costs(*pair, metric, band)

    @cache
    def total(n, m, may_wait=True):
        if m < 0 or n == 0:
            return costs[0, m] if 0 <= m <= slack else inf
        waiting = total(n - 1, m, False) if may_wait else inf
        return costs[n, m] + min(waiting, total(n - 1, m - 1), total(n - 1, m - 2))

    ends = [(rows - 1, m) for m in range(columns)[-1 - slack :]]
    ends += [(n, columns - 1) for n in range(rows)[-1 - slack :]]
    cheapest = min(total(n, m) / (n + 1) for n, m in ends)
    distance, guide, other = align(*pair, steps=Steps.SLOPE, metric=metric, band=band, slack=slack)
    assert costs[guide, other].mean() == pytest.approx(distance, rel=1e-4)
    if cheapest == inf:
        assert list(other) == list(diagonal)
    else:
        moves = np.diff(other)
        assert distance == pytest.approx(cheapest, rel=1e-4)
        assert set(moves) <= {0, 1, 2}
        assert (moves[1:] + moves[:-1]).all()


@pytest.mark.parametrize("steps", Steps)
def test_a_frame_that_is_not_a_number_never_gives_a_match(steps):
    frames = np.ones((9, 2), np.float32)
    damaged = frames.copy()
    damaged[4] = np.nan
    assert not align(damaged, frames, steps=steps).distance < 1


@pytest.mark.parametrize("shape", [(0, 3), (4, 2)])
def test_empty_or_unlike_frames_are_refused(shape):
    with pytest.raises(ValueError, match="cannot align"):
        align(np.ones((4, 3)), np.ones(shape))
