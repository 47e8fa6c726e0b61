"""From samples to a voice: 20 ms frames of speech, with the noise and the handset taken out."""

from dataclasses import dataclass

import numpy as np

from dsp.audio import RATE, Samples
from dsp.endpoints import find_speech
from dsp.engines.base import NoSpeechError
from dsp.frames import Frames, framed

ORDER = 12
_WIDTH, _HOP = 320, 160
_BAND = slice(10, 140)
_HZ = np.fft.rfftfreq(_WIDTH, 1 / RATE)[_BAND]
_WINDOW = np.hamming(_WIDTH).astype(np.float32)


def _smoother(hz: Frames, width: float) -> Frames:
    gap = (hz[:, None] - hz) / width
    weights = np.cos(np.pi * gap) ** 2 * (abs(gap) < 0.5)
    return np.float32(weights / weights.sum(0))


_SMOOTH = _smoother(_HZ, 1200)
_EDGES = np.linspace(0, np.pi, len(_HZ) + 1)
_EDGES += 2 * np.arctan(0.2 * np.sin(_EDGES) / (1 - 0.2 * np.cos(_EDGES)))
TO_LAGS = np.float32(
    np.cos(np.outer((_EDGES[1:] + _EDGES[:-1]) / 2, range(ORDER + 1)))
    * np.diff(_EDGES / np.pi)[:, None]
)
_PITCHES = np.geomspace(65, 450, 96)
_COMBS = np.cos(2 * np.pi * _HZ[:62, None] / _PITCHES) / np.sqrt(_HZ[:62, None])
_COMBS -= _smoother(_HZ[:62], 500) @ _COMBS
_COMBS = np.float32(_COMBS / np.linalg.norm(_COMBS, axis=0))


@dataclass(frozen=True, eq=False)
class Voice:
    lags: Frames
    energy: Frames
    pitch: Frames
    voicing: Frames
    noise: Frames


def analyse(samples: Samples) -> Voice:
    speech = find_speech(samples, above_floor=6, below_peak=27)
    if speech.active.sum() < 10:
        raise NoSpeechError("no speech")
    frames = framed(samples, _WIDTH, _HOP)
    levels = speech.levels[::2][: len(frames)]
    active = np.convolve(speech.active, np.ones(7), "same")[::2][: len(frames)] > 0

    def spectra(chosen: Frames) -> Frames:
        return abs(np.fft.rfft(chosen * _WINDOW, norm="ortho")[:, _BAND]) ** 2 + 1e-12

    power = spectra(frames[active])
    noise = spectra(frames[levels <= np.sort(levels)[len(levels) // 5]]).mean(0) @ _SMOOTH
    clean = np.maximum(power - noise, 0.05 * power)
    channel = (np.sqrt(clean).mean(0) @ _SMOOTH) ** 2
    energy, flat = clean.sum(1), np.sqrt(np.sqrt(power[:, :62]))
    fit = flat @ _COMBS / np.linalg.norm(flat, axis=1, keepdims=True)
    fit[1:-1] += 0.4 * (fit[2:] + fit[:-2])
    pitch = np.float32(np.log2(_PITCHES)[fit.argmax(1)])
    lags = clean / channel @ TO_LAGS
    return Voice(lags, energy / energy.mean(), pitch, fit.max(1).clip(1e-3), noise / channel)
