"""Pitch by the parallel processing of Gold and Rabiner (1969), and its smoothing.

Six crude detectors each time the waveform's peaks or valleys in their own way, and the period
on which most of them agree wins. It needs no fundamental, which the telephone often removes.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Audio, Samples, checked
from voiceline.dsp.jit import kernel

Contour = NDArray[np.float64]
"""A value every 10 ms."""

PITCH_RATE = 10_000
STEP = 100
"""Samples of the low-passed waveform to a point of a contour."""

SHORTEST, LONGEST = 20, 166  # periods, in samples: 500 and 60 Hz
BLANKING = 0.4  # of the average period, for which a detector is deaf after it fires
DECAY = 0.695  # the threshold then halves in an average period
TOLERANCE = 0.04  # of the period: the narrowest of the four windows of agreement
BIASES = (1, 2, 5, 7)  # the votes that each window would gather by chance
QUORUM = 6  # votes beyond chance that make a frame voiced
LOOKAHEAD = 150  # samples: the detectors report on periods that are already over
STRAY_OCTAVES = 0.6  # from the trend: a doubled or halved period
VOICED_DB = -30  # below the loudest frame, pitch is that of the noise


def low_pass(values: Contour, cutoff: float, order: int) -> Contour:
    """A Butterworth filter's gain, without its delay. `cutoff` is a fraction of the rate.

    scipy's `sosfiltfilt` has the square of this gain, and stored templates depend on this one.
    """
    margin = round(order / cutoff)  # time for the filter to stop ringing
    padded = np.pad(values, margin, "edge")
    size = 1 << len(padded).bit_length()
    gain = (1 + (np.fft.rfftfreq(size) / cutoff) ** (2 * order)) ** -0.5
    return np.fft.irfft(np.fft.rfft(padded, size) * gain)[margin:-margin][: len(values)]


def low_band(samples: Samples) -> Contour:
    """The waveform at `PITCH_RATE`, falling by 48 dB an octave above 900 Hz."""
    wave = Audio(samples, RATE).at(PITCH_RATE).astype(np.float64)
    return low_pass(wave - wave.mean(), 900 / PITCH_RATE, 8)


def power(wave: Contour) -> Contour:
    """The mean square of each 10 ms of a `low_band`."""
    return np.asarray((wave[: len(wave) // STEP * STEP].reshape(-1, STEP) ** 2).mean(axis=1))


def periods(wave: Contour) -> Contour:
    """The pitch period of a `low_band` in ms, or 0 where it is unvoiced."""
    checked(wave)
    level = power(wave)
    found = _track(np.pad(wave, (0, LOOKAHEAD + STEP)), len(level)) * (1000 / PITCH_RATE)
    return np.where(level > level.max(initial=0) * 10 ** (VOICED_DB / 10), found, 0)


def smooth_periods(raw: Contour) -> Contour:
    """Bridge the unvoiced gaps and drop stray values. With nothing voiced, all stays 0."""
    voiced = np.flatnonzero(raw)
    if not len(voiced):
        return raw
    trend = _running_median(raw[voiced], 41)
    stray = abs(np.log2(raw[voiced] / trend)) > STRAY_OCTAVES
    steady = _running_median(np.where(stray, trend, raw[voiced]), 5)
    return np.asarray(np.interp(np.arange(len(raw)), voiced, steady))


def _running_median(values: Contour, width: int) -> Contour:
    reach = width // 2  # padded here, as scipy's "mirror" goes wrong on exactly this many values
    medians = scipy.ndimage.median_filter(np.pad(values, reach, "reflect"), width)
    return np.asarray(medians[reach:-reach])


@kernel
def _track(wave: Contour, frames: int) -> Contour:
    """Run the six detectors along the waveform, and poll them once a frame."""
    found = np.zeros(frames)
    recent = np.zeros((6, 3))  # each detector's last three periods
    fired, height, average = np.zeros(6), np.zeros(6), np.full(6, 60.0)
    last = np.zeros(2)  # the last peak, and the depth of the last valley
    for n in range(1, len(wave) - 1):
        for side in range(2):
            sign = 1 - 2 * side
            value = sign * wave[n]
            if not sign * wave[n - 1] < value >= sign * wave[n + 1]:
                continue
            pulses = (value, value + last[1 - side], value - last[side])
            last[side] = value
            for kind in range(3):
                d = 3 * side + kind
                since = n - fired[d]
                decayed = since / average[d] - BLANKING
                if decayed > 0 and pulses[kind] > height[d] * np.exp(-DECAY * decayed):
                    recent[d, 2], recent[d, 1], recent[d, 0] = recent[d, 1], recent[d, 0], since
                    fired[d], height[d] = n, pulses[kind]
                    average[d] = min(max((average[d] + since) / 2, 40), 100)
        frame, offset = divmod(n - LOOKAHEAD, STEP)
        if offset == 0 and 0 <= frame < frames:
            found[frame] = _vote(recent)
    return found


@kernel
def _vote(recent: Contour) -> float:
    """The latest period that most of the 36 estimates coincide with, or 0 if too few do."""
    winner, most = 0.0, QUORUM - 1
    for candidate in recent[:, 0]:
        if not SHORTEST <= candidate <= LONGEST:
            continue
        for window in range(4):
            votes = -1 - BIASES[window]  # not counting its own
            for d in range(6):
                a, b, c = recent[d, 0], recent[d, 1], recent[d, 2]
                for estimate in (a, b, c, a + b, b + c, a + b + c):
                    votes += abs(estimate - candidate) <= (window + 1) * TOLERANCE * candidate
            if votes > most:
                winner, most = candidate, votes
    return winner
