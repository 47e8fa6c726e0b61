"""Finding stretches of earlier takes in a new one, by their grain."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.spectra import Places
from voiceline.dsp.takes.reuse.bits import Words, ones
from voiceline.dsp.takes.reuse.grain import Grain

THRESHOLD = 680
"""The `overlap` from which a take counts as made from a recording."""

# A trusted bit that agrees earns 4 points and one that differs loses 6, so chance loses ground.
_AGREE, _DIFFER = 4, 6
_SLIP = 50  # points lost for running 10 ms ahead or behind, as a change of tempo does
_CUT = 230  # points lost for going on from another place in the earlier take

_GLIMPSE = 8  # stored words: 160 ms
_SPARSE, _DENSE = 25, 9  # heard words for each glimpse: at every pitch, and at the take's own
_CANDIDATES = 8  # that each of those two passes puts forward


def overlap(heard: Grain, earlier: Sequence[bytes]) -> int:
    """The points of the best alignment of any part of the take with any one of the earlier.

    Aligning with each of them at every pitch would be slow, so glimpses of the take choose a few.
    """
    history = np.frombuffer(bytearray().join(earlier), "<u8")
    bounds = np.array([0, *accumulate(len(each) // history.itemsize for each in earlier)])
    own = len(heard.bits) // 2
    sparse = _glimpsed(*heard, _glimpses(heard.trusted[own], _SPARSE), history, bounds)
    at_own_pitch = heard.bits[own : own + 1], heard.trusted[own : own + 1]
    dense = _glimpsed(*at_own_pitch, _glimpses(heard.trusted[own], _DENSE), history, bounds)
    candidates = {divmod(best, len(earlier)) for best in _best(sparse)}
    candidates |= {(own, take) for take in _best(dense)}
    return max(
        _aligned(heard.bits[pitch], heard.trusted[pitch], history[bounds[take] : bounds[take + 1]])
        for pitch, take in candidates
    )


def _best(fits: NDArray[np.float64]) -> list[int]:
    best: list[int] = fits.ravel().argsort()[-_CANDIDATES:].tolist()
    return best


@kernel
def _glimpses(trusted: Words, zone: int) -> Places:
    """Where the most trusted glimpse of each zone starts."""
    places = max(0, len(trusted) - 2 * _GLIMPSE + 2)
    starts = np.empty((places + zone - 1) // zone, np.intp)
    for n in range(len(starts)):
        most = -1
        for t in range(n * zone, min(places, (n + 1) * zone)):
            count = 0
            for k in range(_GLIMPSE):
                count += ones(trusted[t + 2 * k])
            if count > most:
                most, starts[n] = count, t
    return starts


@kernel
def _glimpsed(
    bits: Words, trusted: Words, starts: Places, history: Words, bounds: Places
) -> NDArray[np.float64]:
    """For each pitch and each earlier take, how well the glimpses fit their best places."""
    fits = np.zeros((len(bits), len(bounds) - 1))
    differing = np.empty(max(0, len(history) - _GLIMPSE + 1), np.int32)
    for pitch in range(len(bits)):
        for start in starts:
            words, trust, whole = bits[pitch, start:], trusted[pitch, start:], 0
            for k in range(_GLIMPSE):
                whole += ones(trust[2 * k])
            for n in range(len(differing)):
                count = 0
                for k in range(_GLIMPSE):
                    count += ones((words[2 * k] ^ history[n + k]) & trust[2 * k])
                differing[n] = count
            for take in range(len(bounds) - 1):
                places, fewest = differing[bounds[take] : bounds[take + 1]], np.int32(whole // 2)
                for n in range(len(places)):
                    fewest = min(fewest, places[n])
                # The fourth power of the standard score, so that one true glimpse outweighs many.
                fits[pitch, take] += ((whole - 2 * fewest) ** 2 / (whole + 1)) ** 2
    return fits


@kernel
def _aligned(bits: Words, trusted: Words, stored: Words) -> int:
    """Smith and Waterman's local alignment, in which two heard words pass for each stored one."""
    rows = np.zeros((4, 1 + len(stored)), np.int32)  # the last few, after a column of zeros
    best = settled = np.int32(0)
    for t in range(len(bits)):
        word, trust = bits[t], trusted[t]
        most, fresh, settled = _AGREE * ones(trust), np.int32(max(0, int(settled) - _CUT)), best
        row, ahead, level, behind = t & 3, (t - 1) & 3, (t - 2) & 3, (t - 3) & 3
        for n in range(len(stored)):
            slipped = np.int32(np.maximum(rows[ahead, n], rows[behind, n]) - _SLIP)
            gain = most - (_AGREE + _DIFFER) * ones((stored[n] ^ word) & trust)
            points = np.int32(np.maximum(rows[level, n], max(slipped, fresh)) + gain)
            rows[row, n + 1], best = points, max(best, points)
    return int(best)
