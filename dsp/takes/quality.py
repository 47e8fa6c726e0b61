"""Whether a take is fit to be judged, and if not, what the caller should be told."""

from typing import Literal

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.signalling.purity import is_pure
from voiceline.dsp.speech.endpoints import Mask, Speech
from voiceline.dsp.speech.frames import HOP, WIDTH
from voiceline.dsp.speech.lpc import autocorrelate
from voiceline.dsp.takes.take import Take

Flaw = Literal["silent", "short", "quiet", "clipped", "noisy", "cut_off", "not_speech", "long"]

# Frames of 10 ms: from the start of the speech to its end, and of sound between them.
_SHORTEST, _LONGEST, _LEAST_SOUND = 55, 1500, 25
_ENOUGH = 60  # of loud speech for a take to be judged beside any tones, which a hummed "um" is like

# In dB of full scale. The loudest lasting sound of normal speech is at about -20.
_SILENT, _QUIET, _LOUD_NOISE = -70, -46, -34

# In dB from the noise to the loudest lasting sound, which is some 6 dB above speech as a whole.
_STEADY, _NOISY = 6, 11

_COUGH, _COUGH_DB = 60, 10  # frames, and how much louder than all else

_GLIMPSES, _LEAST_VARIETY = 20, 0.085


def flaw_of(take: Take) -> Flaw | None:
    """The first thing that the caller should put right, or None if the take is usable."""
    flaw = _flaw_of(take)
    if flaw in ("clipped", "not_speech") and (rest := _without_cough(take)):
        return flaw if _flaw_of(rest) else None
    return flaw


def _without_cough(take: Take) -> Take | None:
    """The rest of a take, if one brief sound is far louder."""
    (loud,) = (take.levels > take.speech.peak - _COUGH_DB).nonzero()
    if not len(loud) or loud[-1] - loud[0] > _COUGH:
        return None
    return Take(np.delete(take.samples, np.s_[loud[0] * HOP : loud[-1] * HOP + WIDTH]))


def _flaw_of(take: Take) -> Flaw | None:
    samples, speech = take.samples, take.speech
    if len(samples) < _SHORTEST * HOP:
        return "short"
    rise = speech.peak - speech.floor
    if not (rise >= _STEADY and speech.stop):
        return _steady_flaw(take)
    if speech.peak < _QUIET:
        return "silent" if speech.peak < _SILENT else "quiet"
    loud = speech.active & (speech.levels > speech.peak - 20)
    untoned = ~take.tones(loud)
    if np.count_nonzero(loud & untoned) < min(0.7 * np.count_nonzero(loud), _ENOUGH):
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


def _steady_flaw(take: Take) -> Flaw:
    """Nothing stands out: an idle line, a tone, or a roar."""
    loud = take.levels > _LOUD_NOISE
    if loud.mean() < 0.5:
        return "silent"
    return "not_speech" if take.tones(loud).mean() > 0.5 else "noisy"


@kernel
def _sounds_like_speech(samples: Samples, loud: Mask) -> bool:
    """Speech changes the shape of its spectrum, unlike a buzz or a hiss, and is not a whistle."""
    (starts,) = loud[3:-3].nonzero()
    starts = starts[:: len(starts) // _GLIMPSES + 1]
    glimpses = np.empty((len(starts), 8 * HOP), np.float32)
    lifted, whistled = np.empty(WIDTH, np.float32), 0
    for row, start in enumerate(starts):
        sound, glimpse = samples[start * HOP :], glimpses[row]
        offset = np.float32(0)
        for n in range(8 * HOP):
            glimpse[n] = sound[n + 1] - np.float32(0.6) * sound[n]  # a gentle emphasis
            offset += glimpse[n] / np.float32(8 * HOP)
        for n in range(8 * HOP):
            glimpse[n] -= offset
        for n in range(WIDTH):
            lifted[n] = sound[WIDTH + n + 2] - sound[WIDTH + n]
        whistled += is_pure(lifted, 0.2)
    lags = autocorrelate(glimpses, 8)
    variety = 0.0
    for lag in range(1, 9):
        total = square = 0.0
        for row in range(len(lags)):
            shape = lags[row, lag] / lags[row, 0]
            total, square = total + shape, square + shape * shape
        variety += square / len(lags) - (total / len(lags)) ** 2
    return variety / 8 > _LEAST_VARIETY**2 and whistled <= 0.75 * len(starts)


def _is_clipped(speech: Samples, sounding: int) -> bool:
    """Too many samples lie at the peak, or near it if resampling has rippled the flat tops."""
    size = np.abs(speech)
    peak = size.max()
    return bool(
        np.count_nonzero(size > 0.95 * peak) > 0.025 * sounding
        or np.count_nonzero(size > 0.6 * peak) > 0.17 * sounding
    )


def _is_cut_off(samples: Samples, speech: Speech) -> bool:
    """A word may burst out within 10 ms of a tight trim, but it takes longer to die away."""

    def at_full_voice(edge: Samples, below_peak: float) -> bool:
        level = min(speech.peak - 6, max(speech.peak - below_peak, speech.floor + 20))
        return bool(edge.var() > 10 ** (level / 10))

    return bool(speech.active[0] and at_full_voice(samples[:HOP], 8)) or bool(
        speech.active[-1] and at_full_voice(samples[-HOP:], 13)
    )
