"""Whether a take is fit to be judged, and if not, what the caller should be told."""

from typing import Literal

import numpy as np

from dsp.audio import RATE, Samples
from dsp.endpoints import Mask, Speech, find_speech
from dsp.frames import HOP, framed
from dsp.lpc import autocorrelate
from dsp.purity import find_tones

Flaw = Literal["silent", "short", "quiet", "clipped", "noisy", "cut_off", "not_speech", "long"]

# Seconds from the start of the speech to its end, and of sound between them.
_SHORTEST, _LONGEST, _LEAST_SOUND = 0.6, 15, 0.3

# Levels of the loudest lasting sound, in dB of full scale. Normal speech reaches about -20.
_SILENT, _QUIET, _LOUD_NOISE = -70, -46, -34

_STEADY, _NOISY = 6, 12  # dB from the noise to the loudest lasting sound
_FULL_VOICE = 10  # dB below that sound
_CLIPPED_SHARE = 0.02
_LEAST_VARIETY = 0.1


def flaw_of(samples: Samples) -> Flaw | None:
    """The first thing that the caller should put right, or None if the take is usable."""
    if len(samples) < _SHORTEST * RATE:
        return "short"
    samples = np.ascontiguousarray(samples, np.float32)
    speech = find_speech(samples)
    rise = speech.peak - speech.floor
    if rise < _STEADY or not speech.stop:
        return _steady_flaw(samples, speech)
    if speech.peak < _QUIET:
        return "silent" if speech.peak < _SILENT else "quiet"
    loud = speech.active & (speech.levels > speech.peak - 20)
    tones = find_tones(samples, loud)
    voice = np.flatnonzero(speech.active & ~tones)
    if 2 * np.count_nonzero(loud & tones) > np.count_nonzero(loud):
        return "not_speech"
    if rise < _NOISY:
        return "noisy"
    if len(voice) * HOP < _LEAST_SOUND * RATE or (voice[-1] - voice[0]) * HOP < _SHORTEST * RATE:
        return "short"
    if _variety(samples, loud & ~tones) < _LEAST_VARIETY:
        return "not_speech"
    if (speech.stop - speech.first) * HOP > _LONGEST * RATE:
        return "long"
    if _clipped_samples(samples[speech.span]) > _CLIPPED_SHARE * len(voice) * HOP:
        return "clipped"
    return "cut_off" if _is_cut_off(samples, speech) else None


def _steady_flaw(samples: Samples, speech: Speech) -> Flaw:
    if speech.peak < _LOUD_NOISE:
        return "silent"
    return "noisy"


def _variety(samples: Samples, loud: Mask) -> float:
    """How much the shape of the spectrum changes. That of a buzz or a hiss does not."""
    at = np.flatnonzero(loud)
    frames = framed(samples)[at[:: len(at) // 32 + 1]]
    lags = autocorrelate(frames[:, 1:] - frames[:, :-1], 8)
    return float(np.sqrt((lags[:, 1:] / lags[:, :1]).var(axis=0).mean()))


def _clipped_samples(samples: Samples) -> int:
    size = np.abs(samples)
    return int(np.count_nonzero(size > 0.95 * size.max()))


def _is_cut_off(samples: Samples, speech: Speech) -> bool:
    full_voice = 10 ** (max(speech.peak - _FULL_VOICE, speech.floor + _NOISY) / 10)
    return bool(
        (speech.active[0] and samples[:HOP].var() > full_voice)
        or (speech.active[-1] and samples[-HOP:].var() > full_voice)
    )
