"""Whether the channels of a recording hold one sound, or the two sides of a call.

One sound may reach each channel at its own level, delay and phase, and in its own noise. Two
talkers give themselves away, either as the balance swings from one channel to the other, or, if
they talk at once, because the waveforms match at no delay.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.dtmf import Press, decode_keys
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import HOP, Frames, framed
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
from voiceline.dsp.takes.utterances import find_sounds

LONGEST_DELAY = RATE
"""Samples by which one channel may lag another."""

# In frames of 10 ms.
_LEAST_VOICED, _SMOOTHING, _ECHO, _LATE_ECHO = 10, 25, 15, 40

_WINDOW, _PERIODS = 6 * HOP, np.arange(20, 134)  # a pitch of 60 to 400 Hz
_ABOVE_RUMBLE = np.minimum(np.fft.rfftfreq(2 * _WINDOW, 1 / RATE) / 400, 1) ** 4
_PERIODIC = 0.5 * (1 - _PERIODS / _WINDOW)  # less of a window overlaps at a longer lag
_LOUD_DB = 12  # below a channel's loudest speech
_SWING_DB = 10
_LEAK_DB = 6
_COMPARED = 120 * RATE
_MATCH = 10  # times the correlation that chance gives


class CallSide:
    """One channel, and what can be heard in it."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.presses = decode_keys(samples)
        self.sounds = find_sounds(samples)
        is_voiced = _voiced_frames(samples, self.sounds.voice) >= _LEAST_VOICED
        self.speaks = is_voiced or flaw_of(Take(samples)) is None
        self.is_heard = self.speaks or bool(self.presses)

    @property
    def active(self) -> Mask:
        """The frames of speech and of keys."""
        active: Mask = self.sounds.voice & self.speaks
        for press in self.presses:
            active[press.at // HOP : press.at // HOP + 4] = True
        return active


def only_side(channels: Sequence[Samples]) -> int | None:
    """The index of the clearest channel, or None if the channels hold different speech or keys."""
    if all(np.array_equal(channels[0], samples) for samples in channels[1:]):
        return 0
    sides = dict(enumerate(map(CallSide, channels)))
    heard = [index for index, side in sides.items() if side.is_heard]
    if any(differ(sides[one], sides[other]) for one, other in combinations(heard, 2)):
        return None
    return max(heard or sides, key=lambda index: _liveliness(channels[index]))


def differ(one: CallSide, other: CallSide) -> bool:
    """For two channels that each hold speech or keys."""
    if not (has_keys_of(one.presses, other.presses) or has_keys_of(other.presses, one.presses)):
        return True
    start = max(0, int(one.active.argmax()) * HOP - LONGEST_DELAY)
    lag, match = _best_lag(*(side.samples[start : start + _COMPARED] for side in (one, other)))
    if match < _MATCH and (one.speaks or other.speaks):  # steady tones match at many lags
        return True
    shift = round(lag / HOP)
    return _lead(one, other, shift) + _lead(other, one, -shift) > _SWING_DB


def overheard(own: CallSide, other: CallSide) -> Mask:
    """The frames in which the other side's speech is louder, and so may have leaked in."""
    levels, theirs = own.sounds.levels, other.sounds.levels
    source = other.sounds.voice & other.speaks & (theirs > _recent(levels))  # and not our own echo
    louder = _recent(np.where(source, theirs, -np.inf)) > levels + _LEAK_DB
    return louder & own.sounds.voice


def has_keys_of(presses: Sequence[Press], others: Sequence[Press]) -> bool:
    """Whether each of the others is one of these presses, or its echo."""
    left = iter(presses)
    return all(
        any(press.key == other.key and abs(press.at - other.at) <= LONGEST_DELAY for press in left)
        for other in others
    )


def _voiced_frames(samples: Samples, voice: Mask) -> int:
    """How many frames have a pitch, unlike knocks and rustles, in a sample of at most 1,000."""
    frames = framed(samples[1:] - 0.6 * samples[:-1], _WINDOW)
    (starts,) = voice[: len(frames)].nonzero()
    power = abs(np.fft.rfft(frames[starts[:: len(starts) // 1000 + 1]], 2 * _WINDOW)) ** 2
    # Hum is in every frame, and would lend its pitch to any noise.
    usual = abs(np.fft.rfft(frames[:: len(frames) // 100 + 1], 2 * _WINDOW)) ** 2
    steady = np.quantile(usual, 0.2, axis=0) if len(usual) else 0
    lags = np.fft.irfft(np.maximum(power - 2 * steady, 0) * _ABOVE_RUMBLE)
    return int(np.count_nonzero((lags[:, _PERIODS] > _PERIODIC * lags[:, :1]).any(axis=1)))


def _best_lag(one: Samples, other: Samples) -> tuple[int, float]:
    """The samples by which the other lags, and how far the match there stands out from chance."""
    size = 1 << (len(one) + LONGEST_DELAY).bit_length()
    cross = np.fft.rfft(other, size) * np.fft.rfft(one, size).conj()
    whitened = np.fft.irfft(cross / (abs(cross) + 1e-12))
    near = abs(np.roll(whitened, LONGEST_DELAY)[: 2 * LONGEST_DELAY + 1])
    lag = int(near.argmax())
    around = near[max(0, lag - 5 * FRAME) : lag + 5 * FRAME]
    return lag - LONGEST_DELAY, float(near[lag] / (1.5 * np.median(around) + 1e-12))


def _lead(one: CallSide, other: CallSide, shift: int) -> float:
    """The most dB by which one channel, while it is loud, is above the other."""
    own, others = _smoothed(one.sounds.levels), _smoothed(other.sounds.levels)
    (frames,) = one.active.nonzero()
    if not len(frames):
        return -np.inf
    frames = frames[own[frames] > own[frames].max() - _LOUD_DB]
    nearby = frames[:, None] + shift + np.arange(-_ECHO, _ECHO + 1)
    within = (frames + shift >= 0) & (frames + shift < len(others))
    leads = own[frames] - others.take(nearby, mode="clip").max(axis=1)
    return float(leads.max(where=within, initial=-np.inf))


def _recent(levels: Frames) -> Frames:
    """The highest level whose echo could still be arriving."""
    held = np.pad(levels, (_LATE_ECHO, 0), "edge")
    highest: Frames = sliding_window_view(held, _LATE_ECHO + 1).max(axis=1)
    return highest


def _smoothed(levels: Frames) -> Frames:
    power = np.convolve(10 ** (levels / 10), np.ones(_SMOOTHING, np.float32))
    smoothed: Frames = 10 * np.log10(power[_SMOOTHING // 2 :][: len(levels)])
    return smoothed


def _liveliness(samples: Samples) -> float:
    """How much sound rises clear of the steady noise, rumble aside."""
    blocks = samples[: len(samples) // (2 * FRAME) * 2 * FRAME].reshape(-1, 2 * FRAME)
    size = np.diff(blocks).std(axis=1)
    return float(np.maximum(size - 2 * np.quantile(size, 0.1), 0).sum()) if len(size) else 0
