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
from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask, Speech
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, highest, lowest
from voiceline.dsp.speech.spectra import power_spectra
from voiceline.dsp.takes.reuse.bits import Words
from voiceline.dsp.takes.take import Take

MOST_STORED = 256
"""Words, one for each 20 ms: five seconds of speech, not counting the pauses."""

_MOST_HEARD = 1600  # frames of 10 ms: more than a usable take has
_PAUSE = 12  # frames kept on either side of speech
_NOISE_FRAMES = 16

# Spectra are taken at half the rate.
_LOW_PASS = (np.sinc(0.46 * (np.arange(16) - 7.5)) * np.hamming(16)).astype(np.float32)
_WINDOW = np.hanning(240).astype(np.float32)  # 60 ms
_POINTS = 512
_LAG = 2  # frames between the two spectra that a bit compares

# A word's bits lie at equal ratios from 360 to 1600 Hz, so a change of pitch only shifts them.
_STEPS = 3  # pitches from one bit to the next: 0.8% each
_MOST_STEPS = 15  # 12.6%: two semitones
_SPAN = 63 * _STEPS
_HZ = 360 * (1600 / 360) ** (np.arange(-_MOST_STEPS, _SPAN + _MOST_STEPS + 1) / _SPAN)
_BINS = _HZ * _POINTS / (RATE / 2)
_LOWEST, _HIGHEST = int(_BINS[0]) - 1, int(_BINS[-1]) + 2
_BELOW, _SHARES = _BINS.astype(np.intp) - _LOWEST, (_BINS % 1).astype(np.float32)

_FLOOR = 4  # times the noise, added so that the noise has little grain of its own
_CLEAR = 6  # times the noise, from which a bit is trusted
_RANGE = 1e-5  # 50 dB: nor is a bit trusted further than this below the loudest
_CHANGE = np.float32(0.05)  # nor if the sharpness changed by less than this, as in a tone or hum


class Grain(NamedTuple):
    """A row for each pitch, with the take's own in the middle, and a word for each moment."""

    bits: Words
    trusted: Words


def grain_of(take: Take, most: int = _MOST_HEARD) -> Grain:
    """The take as it would be stored at every pitch, and with a word for each 10 ms."""
    loud, quiet = _loud_and_quiet(take.speech, most)
    low, bins = _halved(take.samples), range(_LOWEST, _HIGHEST + 1)
    spectra = power_spectra(low, np.concatenate([quiet, loud]) * (HOP // 2), _WINDOW, _POINTS, bins)
    noise, power = spectra[: len(quiet)], spectra[len(quiet) :].T.copy()
    floor = noise.sum(axis=0) / max(1, len(quiet))
    least = np.maximum(_CLEAR * floor, _RANGE * power.max(initial=0))
    bits, trusted = map(_packed, _changes(_sharpness(power, _FLOOR * floor), power, least))
    _distrust_steady(bits, trusted)
    return Grain(bits, trusted)


def stored(grain: Grain, take: Take) -> Words:
    """A word for each 20 ms of speech, at its own pitch. Of a long take, only the loudest."""
    if grain.bits.shape[1] > _LAG * MOST_STORED:
        grain = grain_of(take, _LAG * (MOST_STORED + 1))
    return grain.bits[_MOST_STEPS, ::_LAG]


def _loud_and_quiet(speech: Speech, most: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The frames in or near speech, at most the `most` loudest, and the few quietest."""
    top, bottom = highest(speech.levels, _PAUSE), lowest(speech.levels, _PAUSE)
    order = top.argsort(kind="stable")
    loud = order[top[order] > max(speech.floor + 5, speech.peak - 35)][-most:]
    return np.sort(loud), order[bottom[order] > SILENCE_DB][: 2 * _NOISE_FRAMES : 2]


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
def _sharpness(power: Frames, floor: Samples) -> Frames:
    """How far each bin but the outermost stands above its two neighbours, from 0 to 1."""
    sharpness = np.empty_like(power)
    for k in range(1, len(power) - 1):
        for t in range(power.shape[1]):
            below, above = power[k - 1, t] + floor[k - 1], power[k + 1, t] + floor[k + 1]
            here = power[k, t] + floor[k]
            sharpness[k, t] = here * here / (here * here + below * above)
    return sharpness


@kernel
def _changes(sharpness: Frames, power: Frames, least: Samples) -> tuple[Mask, Mask]:
    """At each of the `_BINS` and each moment: whether it grew sharper, and whether to trust it."""
    shape = len(_BINS), max(0, power.shape[1] - _LAG)
    sharper, trusted = np.empty(shape, np.bool_), np.empty(shape, np.bool_)
    for place in range(len(_BINS)):
        k, share = _BELOW[place], _SHARES[place]
        nearest = k + (share > 0.5)
        below, above = sharpness[k], sharpness[k + 1]
        heard, faintest = power[nearest], least[nearest]
        for t in range(shape[1]):
            low, high = below[t + _LAG] - below[t], above[t + _LAG] - above[t]
            change = low + share * (high - low)
            sharper[place, t] = change > 0
            trusted[place, t] = (heard[t + _LAG // 2] > faintest) & (abs(change) > _CHANGE)
    return sharper, trusted


@kernel
def _packed(flags: Mask) -> Words:
    """Words slide up the frequencies a bit at a time. Each place where they are full is a pitch."""
    words = np.empty((len(flags) - _SPAN, flags.shape[1]), np.uint64)
    sliding = np.zeros((_STEPS, flags.shape[1]), np.uint64)
    for place in range(len(flags)):
        word = sliding[place % _STEPS]
        for t in range(len(word)):
            word[t] = word[t] << np.uint64(1) | np.uint64(flags[place, t])
        if place >= _SPAN:
            for t in range(len(word)):
                words[place - _SPAN, t] = word[t]
    return words


@kernel
def _distrust_steady(bits: Words, trusted: Words) -> None:
    """A bit that holds for 60 ms follows the rise and fall of a word, which a speaker repeats."""
    for pitch in range(len(bits)):
        before, now, after = bits[pitch], bits[pitch, _LAG:], bits[pitch, 2 * _LAG :]
        trust = trusted[pitch, _LAG:]
        for t in range(len(after)):
            trust[t] &= (now[t] ^ before[t]) | (now[t] ^ after[t])
