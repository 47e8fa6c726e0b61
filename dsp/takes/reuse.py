"""Recognising a recording of an earlier take, even after it has crossed another line.

The spectrum of a whole phrase is speckled, in detail finer than a hertz, by how each pulse of the
voice falls against every other. Nobody can repeat that. A recording does, wherever it starts, and a
handset or a room only shades the speckle broadly. A fingerprint is one bit for each speck.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.endpoints import find_speech

Words = NDArray[np.uint64]

THRESHOLD = 6.5
"""The `resemblance` from which a take counts as a recording."""

_VERSION = b"\x01"
_POINTS = 16384  # at half the rate: four seconds, and a bin to each quarter of a hertz
_FIRST_BIN, _BITS = 1229, 6144  # 300 to 1800 Hz, where speech stands highest above the noise
_REACH = 6  # bins either side that a speck is compared with
_EVEN = 40  # samples at half the rate over which loudness is measured
_GLANCE = 32  # words: enough to dismiss most pairs
_SPEEDS = np.linspace(-0.01, 0.01, 65)  # a recording may play this much too fast or too slow


def fingerprint(samples: Samples) -> bytes:
    """769 bytes, or only the first, which names the format, if there is no speech."""
    speech = np.ascontiguousarray(samples[find_speech(samples).span], np.float32)
    if not len(speech):
        return _VERSION
    spectrum = np.fft.rfft(_prepare(speech), norm="forward")
    bins = spectrum[_FIRST_BIN - _REACH : _FIRST_BIN + _BITS + _REACH]
    return _VERSION + np.packbits(_specks(np.abs(bins)), bitorder="little").tobytes()


def is_reused(fingerprint: bytes, earlier: Sequence[bytes]) -> bool:
    return resemblance(fingerprint, earlier) >= THRESHOLD


def is_edited(samples: Samples, earlier: Sequence[bytes]) -> bool:
    """Whether the take, or either half of it, is a recording of an earlier one."""
    parts = samples, *np.array_split(samples[find_speech(samples).span], 2)
    return any(is_reused(fingerprint(part), earlier) for part in parts)


def resemblance(fingerprint: bytes, earlier: Sequence[bytes]) -> float:
    """How far agreement with the closest earlier take exceeds chance, in standard deviations.

    Fingerprints of silence, or in another format, resemble nothing.
    """
    if not _is_comparable(fingerprint):
        return 0.0
    joined = b"".join([each[1:] for each in (fingerprint, *earlier) if _is_comparable(each)])
    words = np.frombuffer(joined, "<u8").reshape(-1, _BITS // 64)
    return _closest(_at_every_speed(words[0]), words[1:])


def _is_comparable(fingerprint: bytes) -> bool:
    return len(fingerprint) == 1 + _BITS // 8 and fingerprint[:1] == _VERSION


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
def _specks(sizes: Samples) -> NDArray[np.bool_]:
    """Which bins are above the mean of those around them."""
    specks = np.empty(_BITS, np.bool_)
    for k in range(_BITS):
        around = np.float32(0)
        for n in range(2 * _REACH + 1):
            around += sizes[k + n]
        specks[k] = sizes[k + _REACH] * np.float32(2 * _REACH + 1) > around
    return specks


@kernel
def _at_every_speed(words: Words) -> Words:
    """Playing faster moves each speck in proportion to its frequency."""
    moved = np.zeros((len(_SPEEDS), len(words)), np.uint64)
    for row, speed in enumerate(_SPEEDS):
        for k in range(len(words)):
            word, bit = divmod(64 * k + round(speed * (_FIRST_BIN + 64 * k + 32)), 64)
            if 0 <= word < len(words):
                moved[row, k] = words[word] >> np.uint64(bit)
            if bit and 0 <= word + 1 < len(words):
                moved[row, k] |= words[word + 1] << np.uint64(64 - bit)
    return moved


@kernel
def _closest(speeds: Words, earlier: Words) -> float:
    closest = 0.0
    runs = _runs(speeds[len(speeds) // 2])
    for other in earlier:
        fewest = _BITS
        for row in range(len(speeds)):
            differing = 0
            for k in range(_GLANCE):
                differing += _ones(speeds[row, k] ^ other[k])
            if differing < 0.475 * 64 * _GLANCE:
                for k in range(_GLANCE, _BITS // 64):
                    differing += _ones(speeds[row, k] ^ other[k])
                fewest = min(fewest, differing)
        # A short phrase has broad specks, and so fewer chances to differ.
        closest = max(closest, (1 - 2 * fewest / _BITS) * np.sqrt(min(runs, _runs(other))))
    return closest


@kernel
def _runs(words: Words) -> int:
    """About how many runs of equal bits there are."""
    runs = 0
    for k in range(len(words)):
        runs += _ones(words[k] ^ (words[k] >> np.uint64(1)))
    return runs


@kernel
def _ones(word: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
