"""From a take to its features: the frames of a phrase, with the noise and the handset taken out.

Features are a matrix of bytes. Every column is on a scale where averaging makes sense, so a
template holds the mean of its takes in the same form.
"""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.errors import NoSpeechError
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.endpoints import SILENCE_DB, Mask, speech_in
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, product
from voiceline.dsp.takes.take import Take

Features = NDArray[np.uint8]
"""Row 0 holds the bands of the noise. Each later row is 20 ms of speech, in these columns:"""

BANDS = 32
"""First, the fourth root of the power in each band, relative to the take's long-term spectrum."""

PITCHES = 32
"""Then how well the harmonics fit each pitch, from 65 to 450 Hz."""

LOUDNESS = BANDS + PITCHES

SPREAD = LOUDNESS + 1
"""How much a template's takes differ at this frame; 0 in a take."""

COLUMNS = SPREAD + 1

UNIT = 64
"""The byte that stands for 1."""

SHORTEST, LONGEST = 5, 750
"""Frames. Speech after the first 15 s is left out."""

_WIDTH, _STRIDE = 320, 2  # 40 ms of samples, at every second frame of the endpoint detector
_WINDOW = np.hamming(_WIDTH).astype(np.float32)
_LOWEST_BIN, _BINS, _HARMONIC_BINS = 10, 128, 64  # from 250 Hz to 3450 Hz, and to 1850 Hz
_HZ = np.fft.rfftfreq(_WIDTH, 1 / RATE)[_LOWEST_BIN : _LOWEST_BIN + _BINS]
_COMBS_A_PITCH = 3
_NOISE_FRAMES = 24

FRAME_SECONDS = _STRIDE * HOP / RATE
COMB_HZ = np.geomspace(65, 450, PITCHES * _COMBS_A_PITCH).reshape(PITCHES, -1)


def _smoother(hz: NDArray[np.floating], width: float) -> Frames:
    gap = (hz[:, None] - hz) / width
    weights = np.cos(np.pi * gap) ** 2 * (abs(gap) < 0.5)
    return np.asarray(weights / weights.sum(0), np.float32)


def _bands() -> Frames:
    """Triangles on a scale that gives the low frequencies a little more room."""
    angle = np.pi * (np.arange(_BINS) + 0.5) / _BINS
    warped = angle + 2 * np.arctan(0.2 * np.sin(angle) / (1 - 0.2 * np.cos(angle)))
    weights = np.maximum(1 - abs(warped[:, None] * BANDS / np.pi - 0.5 - np.arange(BANDS)), 0)
    return np.asarray(weights / weights.sum(0), np.float32)


def _combs() -> Frames:
    """A ripple at each pitch's harmonics, blind to the envelope: one for every pitch, thrice."""
    hz = _HZ[:_HARMONIC_BINS]
    pitches = COMB_HZ.T.ravel()
    combs = np.cos(2 * np.pi * hz[:, None] / pitches) / np.sqrt(hz[:, None])
    combs -= _smoother(hz, 500) @ combs
    return np.asarray(combs / np.linalg.norm(combs, axis=0), np.float32)


_TO_BANDS, _COMBS = _bands(), _combs()
SMOOTH = _smoother(_HZ @ _TO_BANDS, 1200)


def features_of(take: Take) -> Features:
    bands, features = bands_and_pitch(take.samples, *_frames_of(take))
    _describe_envelope(bands, features)
    if not np.isfinite(features).all():
        raise NoSpeechError("the samples are not all numbers")
    return as_bytes(features * UNIT)


def times_of(take: Take) -> NDArray[np.floating]:
    """The second at the middle of each frame of speech in the features."""
    starts, spoken = _frames_of(take)
    return (starts[:spoken] * HOP + _WIDTH / 2) / RATE


def _frames_of(take: Take) -> tuple[Indices, int]:
    speech = speech_in(take.levels, above_floor=4, below_peak=40)
    if np.count_nonzero(speech.active) < _STRIDE * SHORTEST:
        raise NoSpeechError("there is too little speech to analyse")
    return _chosen(speech.active, speech.levels, speech.levels.argsort())


def bands_and_pitch(samples: Samples, starts: Indices, spoken: int) -> tuple[Frames, Frames]:
    """The power in each band of these frames; and features, of pitch alone, for the first few."""
    frames = _windowed(samples, starts)
    return _describe(np.fft.rfft(frames, norm="ortho"), spoken)


def as_bytes(rows: NDArray[np.floating]) -> Features:
    return np.minimum(rows + 0.5, 255).astype(np.uint8)


@kernel
def _chosen(active: Mask, levels: Frames, order: Indices) -> tuple[Indices, int]:
    """The frames of speech, then of the quietest quarter; and how many are speech."""
    last = len(levels) - 1 - (_WIDTH - WIDTH) // HOP
    starts = [t for t in range(0, last + 1, _STRIDE) if active[max(t - 3, 0) : t + 4].any()]
    starts = starts[:LONGEST]
    spoken, heard = len(starts), order[(levels <= SILENCE_DB).sum() :]
    for n in range(_NOISE_FRAMES):
        starts.append(heard[n * len(heard) // (4 * _NOISE_FRAMES)])
    return np.array(starts), spoken


@kernel
def _windowed(samples: Samples, starts: Indices) -> Frames:
    last = (len(samples) - _WIDTH) // HOP
    frames = np.empty((len(starts), _WIDTH), np.float32)
    for t, start in enumerate(starts):
        frame = samples[min(start, last) * HOP :]
        for n in range(_WIDTH):
            frames[t, n] = frame[n] * _WINDOW[n]
    return frames


@kernel
def _describe(spectra: NDArray[np.complexfloating], spoken: int) -> tuple[Frames, Frames]:
    """The first `spoken` spectra are of speech, and the rest are of noise."""
    power = np.empty((len(spectra), _BINS), np.float32)
    for t in range(len(spectra)):
        for k in range(_BINS):
            value = spectra[t, _LOWEST_BIN + k]
            power[t, k] = value.real * value.real + value.imag * value.imag + np.float32(1e-14)
    features = np.zeros((1 + spoken, COLUMNS), np.float32)
    _describe_pitch(power[:spoken], features[1:])
    return product(power, _TO_BANDS), features


@kernel
def _describe_envelope(bands: Frames, features: Frames) -> None:
    spoken = len(features) - 1
    noise, channel = np.zeros((1, BANDS), np.float32), np.zeros((1, BANDS), np.float32)
    for t in range(spoken, len(bands)):
        for k in range(BANDS):
            noise[0, k] += bands[t, k] / np.float32(len(bands) - spoken)
    noise, total = product(noise, SMOOTH), 0.0
    for t in range(spoken):
        for k in range(BANDS):
            bands[t, k] = max(bands[t, k] - noise[0, k], np.float32(0.05) * bands[t, k])
            channel[0, k] += np.sqrt(bands[t, k]) / np.float32(spoken)
        features[1 + t, LOUDNESS] = bands[t].sum()
        total += features[1 + t, LOUDNESS]
    channel = product(channel, SMOOTH)
    for t in range(1 + spoken):
        row = bands[t - 1] if t else noise[0]
        for k in range(BANDS):
            features[t, k] = np.sqrt(np.sqrt(row[k]) / channel[0, k])
        features[t, LOUDNESS] = (features[t, LOUDNESS] * spoken / total) ** 0.3


@kernel
def _describe_pitch(power: Frames, rows: Frames) -> None:
    flat = np.empty((len(power), _HARMONIC_BINS), np.float32)
    for t in range(len(power)):
        size = np.float32(0)
        for k in range(_HARMONIC_BINS):
            size += np.sqrt(power[t, k])
        for k in range(_HARMONIC_BINS):
            flat[t, k] = np.sqrt(np.sqrt(power[t, k]) / size)
    fits = product(flat, _COMBS)
    for t in range(len(fits)):
        before, now, after = fits[max(t - 1, 0)], fits[t], fits[min(t + 1, len(fits) - 1)]
        for pitch in range(PITCHES):
            best = np.float32(0)
            for comb in range(_COMBS_A_PITCH):
                k = comb * PITCHES + pitch
                best = max(best, np.float32(4) * now[k] + np.float32(1.6) * (before[k] + after[k]))
            rows[t, BANDS + pitch] = best
