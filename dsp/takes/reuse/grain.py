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
from voiceline.dsp.lanes import LANES, lanes_of, load, store, store_part
from voiceline.dsp.speech.endpoints import SILENCE_DB, Speech
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, highest, lowest
from voiceline.dsp.speech.spectra import power_spectra
from voiceline.dsp.takes.take import Take

Words = NDArray[np.uint64]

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
_CHANGE = 0.05  # nor if the sharpness changed by less than this, as in a tone or hum


class Grain(NamedTuple):
    """A row for each pitch, with the take's own in the middle, and a word for each moment."""

    bits: Words
    trusted: Words


def grain_of(take: Take, most: int = _MOST_HEARD) -> Grain:
    """The take as it would be stored at every pitch, and with a word for each 10 ms."""
    loud, quiet = _loud_and_quiet(take.speech, most)
    low, bins = _halved(take.samples), range(_LOWEST, _HIGHEST + 1)
    noise = power_spectra(low, quiet * (HOP // 2), _WINDOW, _POINTS, bins)[:, : len(quiet)]
    power = power_spectra(low, loud * (HOP // 2), _WINDOW, _POINTS, bins)
    floor = noise.sum(axis=1) / max(1, len(quiet))
    least = np.maximum(_CLEAR * floor, _RANGE * power.max(initial=0))
    bits, trusted = np.zeros((2, len(_BINS) - _SPAN, max(0, len(loud) - _LAG)), np.uint64)
    _compare(power, _FLOOR * floor, least, bits, trusted)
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
def _compare(power: Frames, floor: Samples, least: Samples, bits: Words, trusted: Words) -> None:
    """Fill in the words, from `power` with a row for each bin.

    They slide up the frequencies a bit at a time, and each place where they are full is one pitch.
    """
    sharpness = np.empty((len(power), power.shape[1] + LANES), np.float32)
    for k in range(1, len(power) - 1):
        for t in range(0, power.shape[1], LANES):
            below, above = (
                load(power, (k - 1, t)) + floor[k - 1],
                load(power, (k + 1, t)) + floor[k + 1],
            )
            here = load(power, (k, t)) + floor[k]
            store(sharpness, (k, t), here * here / (here * here + below * above))
    for t in range(0, bits.shape[1], LANES):
        for first in range(_STEPS):
            word = trust = lanes_of(np.uint64, 0)
            for place in range(first, len(_BINS), _STEPS):
                k, share = _BELOW[place], _SHARES[place]
                low = load(sharpness, (k, t + _LAG)) - load(sharpness, (k, t))
                high = load(sharpness, (k + 1, t + _LAG)) - load(sharpness, (k + 1, t))
                change, near = low + share * (high - low), k + (share > 0.5)
                clear = load(power, (near, t + _LAG // 2)) > least[near]
                word = word << 1 | lanes_of(np.uint64, change > 0)
                trust = trust << 1 | lanes_of(np.uint64, clear & (abs(change) > _CHANGE))
                if place >= _SPAN:
                    store_part(bits, (place - _SPAN, t), word)
                    store_part(trusted, (place - _SPAN, t), trust)


@kernel
def _distrust_steady(bits: Words, trusted: Words) -> None:
    """A bit that holds for 60 ms follows the rise and fall of a word, which a speaker repeats."""
    for pitch in range(len(bits)):
        before, now, after = bits[pitch], bits[pitch, _LAG:], bits[pitch, 2 * _LAG :]
        trust = trusted[pitch, _LAG:]
        for t in range(len(after)):
            trust[t] &= (now[t] ^ before[t]) | (now[t] ^ after[t])
