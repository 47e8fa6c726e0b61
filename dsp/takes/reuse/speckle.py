"""The speckle of a take: the fine detail in the spectrum of the whole phrase.

That spectrum is speckled, in detail finer than a hertz, by how each pulse of the voice falls
against every other. Nobody can repeat that. A recording does, wherever it starts, and a handset or
a room only shades the speckle broadly. It is kept as one bit for each speck.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import HOP
from voiceline.dsp.takes.reuse.bits import Words, ones
from voiceline.dsp.takes.take import Take

THRESHOLD = 6.5
"""The `resemblance` from which a take counts as a recording."""

_POINTS = 16384  # at half the rate: four seconds, and a bin to each quarter of a hertz
_FIRST_BIN, _BITS = 1229, 6144  # 300 to 1800 Hz, where speech stands highest above the noise
_REACH = 6  # bins either side that a speck is compared with
_EVEN = 40  # samples at half the rate over which loudness is measured
_ABOVE_NOISE = 6  # dB
_GLANCE = 32  # words: enough to dismiss most pairs
_SPEEDS = np.linspace(-0.01, 0.01, 65)  # a recording may play this much too fast or too slow

WORDS = _BITS // 64

# The bit at which each word begins at each speed, with some words of zeros at either end.
_SPARE, _STARTS = 2, np.arange(0, _BITS, 64)
_MOVED = np.rint(np.outer(_SPEEDS, _FIRST_BIN + _STARTS + 32)).astype(np.int16)
_MOVED += _STARTS + 64 * _SPARE


def hushed(take: Take) -> Samples:
    """The span of the speech, faded out wherever it nears the noise, which two takes may share."""
    speech = take.speech
    noise = 10 ** ((speech.floor + _ABOVE_NOISE - speech.levels[speech.first : speech.stop]) / 10)
    gains = np.zeros(len(noise) + 2, np.float32)  # a frame is three hops wide
    gains[1:-1] = np.maximum(0, 1 - noise)
    return take.samples[speech.span] * gains.repeat(HOP)


def speckle_of(speech: Samples, speeds: tuple[float, ...] = (1,)) -> Words:
    """A row of `WORDS` for each speed, with the speckle that the speech had before that change."""
    sizes: Samples = np.abs(np.fft.rfft(_prepare(speech), norm="ortho")[:-1])
    bits = _above_neighbours(sizes).take(_bins_at(speeds), mode="clip")
    return np.packbits(bits, axis=1, bitorder="little").view("<u8")


def resemblance(speckles: Words, earlier: Words) -> float:
    """How far the closest rows of the two agree beyond chance, in standard deviations."""
    return max((_closest(_at_every_speed(each), earlier) for each in speckles), default=0.0)


@cache
def _bins_at(speeds: tuple[float, ...]) -> NDArray[np.intp]:
    bins = np.outer(speeds, np.arange(_FIRST_BIN, _FIRST_BIN + _BITS))
    return np.asarray(np.rint(bins) - _REACH, np.intp)


@kernel
def _prepare(speech: Samples) -> Samples:
    """Halve the rate and even out the loudness, lest two loud vowels or clicks set the pattern."""
    count = min(_POINTS, len(speech) // 2 - 1)
    low, energy = np.zeros(_POINTS, np.float32), np.zeros(count + 1)
    total = 0.0
    for n in range(count):
        a, b, c, d = speech[2 * n], speech[2 * n + 1], speech[2 * n + 2], speech[2 * n + 3]
        low[n] = a + d + np.float32(3) * (b + c)
        total += (a + b - c - d) ** 2
        energy[n + 1] = total
    least = 0.4 * total * _EVEN / count + 1e-12
    centres, later = low[_EVEN // 2 :], energy[_EVEN:]
    for n in range(len(later)):
        centres[n] /= np.sqrt(np.float32(later[n] - energy[n] + least))
    return low


@kernel
def _above_neighbours(sizes: Samples) -> NDArray[np.bool_]:
    """Which bins are above the mean of those around them."""
    above = np.empty(len(sizes) - 2 * _REACH, np.bool_)
    for k in range(len(above)):
        around = np.float32(0)
        for n in range(2 * _REACH + 1):
            around += sizes[k + n]
        above[k] = sizes[k + _REACH] * np.float32(2 * _REACH + 1) > around
    return above


@kernel
def _at_every_speed(words: Words) -> Words:
    """Playing faster moves each speck in proportion to its frequency."""
    moved, padded = np.empty(_MOVED.shape, np.uint64), np.empty(WORDS + 2 * _SPARE, np.uint64)
    for k in range(len(padded)):
        padded[k] = words[k - _SPARE] if _SPARE <= k < _SPARE + WORDS else np.uint64(0)
    for row in range(len(_MOVED)):
        for k in range(WORDS):
            word, bit = np.uint64(_MOVED[row, k] >> 6), np.uint64(_MOVED[row, k] & 63)
            above = padded[word + np.uint64(1)] << np.uint64(1) << (np.uint64(63) - bit)
            moved[row, k] = padded[word] >> bit | above
    return moved


@kernel
def _closest(speeds: Words, earlier: Words) -> float:
    closest = 0.0
    runs = _runs(speeds[len(speeds) // 2])
    for n in range(len(earlier)):
        other, fewest = earlier[n], _BITS
        for row in range(len(speeds)):
            differing = 0
            for k in range(_GLANCE):
                differing += ones(speeds[row, k] ^ other[k])
            if differing < 0.475 * 64 * _GLANCE:
                for k in range(_GLANCE, WORDS):
                    differing += ones(speeds[row, k] ^ other[k])
                fewest = min(fewest, differing)
        # A short phrase has broad specks, and so fewer chances to differ.
        closest = max(closest, (1 - 2 * fewest / _BITS) * np.sqrt(min(runs, _runs(other))))
    return closest


@kernel
def _runs(words: Words) -> int:
    """About how many runs of equal bits there are."""
    runs = 0
    for k in range(len(words)):
        runs += ones(words[k] ^ (words[k] >> np.uint64(1)))
    return runs
