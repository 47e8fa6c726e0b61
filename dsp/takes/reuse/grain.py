"""The grain of a take: how its spectrogram flickers from moment to moment.

Each harmonic sharpens and blurs with the jitter of the voice. A speaker repeats the words and the
tune, but not that. An editor keeps it, because a change of tempo or pitch moves whole stretches of
sound. Each bit says whether the spectrum at one frequency grew sharper over 20 ms. Loudness and
the broad shape of the spectrum, which carry the words, cancel out of it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.endpoints import SILENCE_DB, Speech
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames
from voiceline.dsp.takes.reuse.bits import Words

MOST_STORED = 256
"""Words, one for each 20 ms: five seconds of speech, not counting the pauses."""

_MOST_HEARD = 1600  # frames of 10 ms: more than a usable take has
_PAUSE = 12  # frames kept on either side of speech
_NOISE_FRAMES = 16

# Spectra are taken at half the rate.
_LOW_PASS = (np.sinc(0.46 * (np.arange(16) - 7.5)) * np.hamming(16)).astype(np.float32)
_WINDOW = np.hanning(240).astype(np.float32)  # 60 ms
_POINTS = 512
_BATCH = 48  # frames: larger arrays would each cost fresh pages of memory

# A word's bits lie at equal ratios from 360 to 1600 Hz, so a change of pitch only shifts them.
_STEPS = 3  # pitches from one bit to the next: 0.8% each
_MOST_STEPS = 15  # 12.6%: two semitones
_SPAN = 63 * _STEPS
_HZ = 360 * (1600 / 360) ** (np.arange(-_MOST_STEPS, _SPAN + _MOST_STEPS + 1) / _SPAN)
_BINS = _HZ * _POINTS / (RATE / 2)
_LOWEST, _HIGHEST = int(_BINS[0]) - 1, int(_BINS[-1]) + 2

_FLOOR = 4  # times the noise, added so that the noise has little grain of its own
_CLEAR = 6  # times the noise, from which a bit is trusted
_RANGE = 1e-5  # 50 dB: nor is a bit trusted further than this below the loudest
_CHANGE = 0.05  # nor if the sharpness changed by less than this, as in a tone or hum


class Grain(NamedTuple):
    """A row for each pitch, with the take's own in the middle, and a word for each moment."""

    bits: Words
    trusted: Words


def stored_grain(samples: Samples, speech: Speech) -> Words:
    """A word for each 20 ms of speech, at its own pitch."""
    words: Words = _grain(samples, speech, 2 * MOST_STORED + 2, 2).bits[_MOST_STEPS]
    return words


def heard_grain(samples: Samples, speech: Speech) -> Grain:
    """The take as it would be stored at every pitch, and with a word for each 10 ms."""
    bits, trusted = _grain(samples, speech, _MOST_HEARD, 1)
    # A bit that holds for 60 ms follows the rise and fall of a word, which a speaker does repeat.
    trusted[:, 2:-2] &= (bits[:, 2:-2] ^ bits[:, :-4]) | (bits[:, 2:-2] ^ bits[:, 4:])
    return Grain(bits, trusted)


def _grain(samples: Samples, speech: Speech, most: int, stride: int) -> Grain:
    loud, quiet = _loud_and_quiet(speech, most)
    frames, low = np.concatenate([quiet, loud[::stride]]), _halved(samples)
    power = np.empty((_HIGHEST - _LOWEST + 1, len(frames)), np.float32)
    for t in range(0, len(frames), _BATCH):
        spectra = np.fft.rfft(_windowed(low, frames[t : t + _BATCH]), norm="forward")
        power[:, t : t + _BATCH] = (abs(spectra[:, _LOWEST : _HIGHEST + 1]) ** 2).T
    noise, power = power[:, : len(quiet)], power[:, len(quiet) :].copy()
    floor, lag = noise.sum(axis=1) / max(1, len(quiet)), 2 // stride
    least = np.maximum(_CLEAR * floor, _RANGE * power.max(initial=0))
    bits, trusted = np.zeros((2, len(_BINS) - _SPAN, max(0, power.shape[1] - lag)), np.uint64)
    _compare(power, _FLOOR * floor, least, lag, bits, trusted)
    return Grain(bits, trusted)


def _loud_and_quiet(speech: Speech, most: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The frames in or near speech, at most the `most` loudest, and the few quietest."""
    highest, lowest = _extremes(speech.levels)
    order = np.argsort(highest, kind="stable")
    loud = order[highest[order] > max(speech.floor + 5, speech.peak - 35)][-most:]
    return np.sort(loud), order[lowest[order] > SILENCE_DB][: 2 * _NOISE_FRAMES : 2]


@kernel
def _extremes(levels: Frames) -> tuple[Frames, Frames]:
    """The highest and the lowest level within `_PAUSE` of each frame."""
    highest, lowest = levels.copy(), levels.copy()
    for t in range(len(levels)):
        for near in range(max(0, t - _PAUSE), min(len(levels), t + _PAUSE + 1)):
            highest[t], lowest[t] = max(highest[t], levels[near]), min(lowest[t], levels[near])
    return highest, lowest


@kernel
def _halved(samples: Samples) -> Samples:
    """At half the rate, with zeros at either end so that each frame's window starts at its hop."""
    low = np.zeros(len(samples) // 2 + len(_WINDOW), np.float32)
    middle = low[(len(_WINDOW) - WIDTH // 2 + len(_LOW_PASS) // 2) // 2 :]
    for n in range((len(samples) - len(_LOW_PASS)) // 2):
        total = np.float32(0)
        for k in range(len(_LOW_PASS)):
            total += _LOW_PASS[k] * samples[2 * n + k]
        middle[n] = total
    return low


@kernel
def _windowed(low: Samples, frames: NDArray[np.intp]) -> Frames:
    windowed = np.zeros((len(frames), _POINTS), np.float32)
    for t in range(len(frames)):
        part = low[frames[t] * (HOP // 2) :]
        for n in range(len(_WINDOW)):
            windowed[t, n] = part[n] * _WINDOW[n]
    return windowed


@kernel
def _compare(
    power: Frames, floor: Samples, least: Samples, lag: int, bits: Words, trusted: Words
) -> None:
    """Fill in the words, from `power` with a row for each bin.

    They slide up the frequencies a bit at a time, and each place where they are full is one pitch.
    """
    sharpness = np.empty(power.shape, np.float32)
    for k in range(1, len(power) - 1):
        for t in range(power.shape[1]):
            below, above = power[k - 1, t] + floor[k - 1], power[k + 1, t] + floor[k + 1]
            here = power[k, t] + floor[k]
            sharpness[k, t] = here * here / (here * here + below * above)
    for place in range(len(_BINS)):
        k, share = int(_BINS[place]) - _LOWEST, np.float32(_BINS[place] % 1)
        row = place - _SPAN if place >= _SPAN else place % _STEPS
        source, near = row - _STEPS if row >= _STEPS else row, k + (share > 0.5)
        lower, upper, level = sharpness[k], sharpness[k + 1], power[near, lag // 2 :]
        lower_later, upper_later = lower[lag:], upper[lag:]
        for t in range(bits.shape[1]):
            low, high = lower_later[t] - lower[t], upper_later[t] - upper[t]
            change = low + share * (high - low)
            trust = (abs(change) > np.float32(_CHANGE)) & (level[t] > least[near])
            bits[row, t] = (bits[source, t] << np.uint64(1)) | np.uint64(change > 0)
            trusted[row, t] = (trusted[source, t] << np.uint64(1)) | np.uint64(trust)
