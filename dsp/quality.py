"""Whether a take is fit to be judged, and if not, what the caller should be told."""

from typing import Literal

import numpy as np

from dsp.audio import Samples
from dsp.endpoints import Mask, Speech, find_speech
from dsp.frames import HOP, WIDTH, framed
from dsp.lpc import autocorrelate
from dsp.purity import find_tones, is_pure

Flaw = Literal["silent", "short", "quiet", "clipped", "noisy", "cut_off", "not_speech", "long"]

# Frames of 10 ms: from the start of the speech to its end, and of sound between them.
_SHORTEST, _LONGEST, _LEAST_SOUND = 55, 1500, 25

# In dB of full scale. The loudest lasting sound of normal speech is at about -20.
_SILENT, _QUIET, _LOUD_NOISE = -70, -46, -34

# In dB from the noise to the loudest lasting sound, which is some 6 dB above speech as a whole.
_STEADY, _NOISY = 6, 11

_LEAST_VARIETY = 0.085


def flaw_of(samples: Samples) -> Flaw | None:
    """The first thing that the caller should put right, or None if the take is usable."""
    if len(samples) < _SHORTEST * HOP:
        return "short"
    samples = np.ascontiguousarray(samples, np.float32)
    speech = find_speech(samples)
    rise = speech.peak - speech.floor
    if not (rise >= _STEADY and speech.stop):
        return _steady_flaw(samples, speech)
    if speech.peak < _QUIET:
        return "silent" if speech.peak < _SILENT else "quiet"
    loud = speech.active & (speech.levels > speech.peak - 20)
    untoned = ~find_tones(samples, speech.levels, loud)
    if 2 * np.count_nonzero(loud & untoned) < np.count_nonzero(loud):
        return "not_speech"
    if rise < _NOISY:
        return "noisy"
    (voice,) = (speech.active & untoned).nonzero()
    if len(voice) < _LEAST_SOUND or voice[-1] - voice[0] < _SHORTEST:
        return "short"
    if not _sounds_like_speech(samples, loud & untoned):
        return "not_speech"
    if speech.stop - speech.first > _LONGEST:
        return "long"
    if _is_clipped(samples[speech.span], len(voice) * HOP):
        return "clipped"
    return "cut_off" if _is_cut_off(samples, speech) else None


def _steady_flaw(samples: Samples, speech: Speech) -> Flaw:
    """Nothing stands out: an idle line, a tone, or a roar."""
    loud = speech.levels > _LOUD_NOISE
    if loud.mean() < 0.5:
        return "silent"
    return "not_speech" if find_tones(samples, speech.levels, loud).mean() > 0.5 else "noisy"


def _sounds_like_speech(samples: Samples, loud: Mask) -> bool:
    """Speech changes the shape of its spectrum, unlike a buzz or a hiss, and is not a whistle."""
    frames = framed(samples, 8 * HOP)
    (at,) = loud[3 : len(frames) + 3].nonzero()
    if not len(at):
        return False
    frames = frames[at[:: len(at) // 24 + 1]]
    emphasised = frames[:, 1:] - 0.6 * frames[:, :-1]
    lags = autocorrelate(emphasised - emphasised.mean(), 8)
    shapes = lags[:, 1:] / lags[:, :1]
    lifted = frames[::2, WIDTH + 2 : 2 * WIDTH + 2] - frames[::2, WIDTH : 2 * WIDTH]
    whistled = sum(is_pure(frame, 0.2) for frame in lifted) > 0.75 * len(lifted)
    return bool(np.square(shapes - shapes.mean(axis=0)).mean() > _LEAST_VARIETY**2) and not whistled


def _is_clipped(speech: Samples, sounding: int) -> bool:
    """Too many samples lie at the peak, or near it if resampling has rippled the flat tops."""
    size = np.abs(speech)
    peak = size.max()
    return bool(
        np.count_nonzero(size > 0.95 * peak) > 0.025 * sounding
        or np.count_nonzero(size > 0.7 * peak) > 0.12 * sounding
    )


def _is_cut_off(samples: Samples, speech: Speech) -> bool:
    """A word may burst out within 10 ms of a tight trim, but it takes longer to die away."""

    def at_full_voice(edge: Samples, below_peak: float) -> bool:
        level = min(speech.peak - 6, max(speech.peak - below_peak, speech.floor + 20))
        return bool(edge.var() > 10 ** (level / 10))

    return bool(speech.active[0] and at_full_voice(samples[:HOP], 8)) or bool(
        speech.active[-1] and at_full_voice(samples[-HOP:], 13)
    )
