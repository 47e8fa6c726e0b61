"""Finding the echo of a prompt in what a line has heard, so that it can be taken out."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.speech.endpoints import frame_levels
from voiceline.dsp.speech.frames import Frames, highest

LATEST = round(2.4 * RATE)
"""The longest delay: two seconds of line, and the buffers and the end tone ahead of a prompt."""

TAIL = RATE // 2
"""For how long a room may ring."""

_CLEAR = 8.0  # times the correlation at the delays just before; other speech reaches about 6
_BEFORE = 400  # samples of those

_BLOCK = 256
_WINDOW = np.sin(np.pi * (np.arange(2 * _BLOCK, dtype=np.float32) + 0.5) / (2 * _BLOCK))
_ROUNDS = 3

_DECAY = 0.7  # dB a frame, as in a room that rings for 0.85 s
_STRONG, _SPREAD = 15, 13  # dB below the loudest echo, and above what is usually left of it
_ROOM = 8  # dB: the most by which a room's ringing exceeds the part that can be subtracted


class Echo(NamedTuple):
    samples: Samples
    """What to subtract from the audio that was heard."""

    ceiling: Frames
    """For each frame, the level that the rest of it may reach, as in a room or after a codec."""


def find_delay(played: Samples, heard: Samples) -> int | None:
    """The samples after which `played` comes back, if it does.

    Their correlation is whitened, so that it peaks sharply however the echo is coloured.
    """
    size = fft.next_fast_len(len(played) + len(heard) + _BEFORE, real=True)
    cross = fft.rfft(heard, size) * fft.rfft(played, size).conj()
    likeness = abs(np.roll(fft.irfft(cross / (abs(cross) + 1e-6), size), _BEFORE))
    delay = int(likeness[_BEFORE : _BEFORE + min(LATEST, len(heard))].argmax())
    usual = np.sqrt(np.mean(likeness[delay : delay + _BEFORE - 20] ** 2))
    return delay if likeness[_BEFORE + delay] > _CLEAR * usual else None


def echo_in(heard: Samples, played: Samples) -> Echo:
    """Of `played`, which has been lined up with `heard` and is as long.

    Each frequency gets the gain that fits best where least else is heard, so a caller who speaks
    at the same time hardly disturbs it.
    """
    sent, back = _spectra(played), _spectra(heard)
    cross, power = back * sent.conj(), abs(sent) ** 2
    floor = 1e-4 * np.mean(abs(back) ** 2) + 1e-12
    weights = 1 / (abs(back) ** 2 + floor) ** 0.5
    for _ in range(_ROUNDS):
        gains = (weights * cross).sum(0) / ((weights * power).sum(0) + 1e-9)
        left = abs(back - gains * sent) ** 2
        weights = 1 / (left + left.mean(1, keepdims=True) + floor)
    # A prompt that was cut short has no echo from there on.
    helps = left.sum(1) < (abs(back) ** 2).sum(1)
    echo = _samples(gains * sent * helps[:, None])[: len(heard)]

    levels, rest = frame_levels(played), frame_levels(heard - echo)
    slope = _DECAY * np.arange(len(levels), dtype=np.float32)
    ringing = highest(np.maximum.accumulate(levels + slope) - slope, 2)
    usual = np.percentile((highest(rest, 4) - ringing)[levels > levels.max() - _STRONG], 30)
    # A caller who talks over the whole prompt must not pass for the rest of its echo.
    gain = 10 * np.log10((echo @ echo + 1e-12) / (played @ played))
    return Echo(echo, ringing + np.float32(min(usual + _SPREAD, gain + _ROOM)))


def _spectra(samples: Samples) -> NDArray[np.complex64]:
    padded = np.pad(samples, (_BLOCK, 2 * _BLOCK - len(samples) % _BLOCK))
    return np.asarray(fft.rfft(sliding_window_view(padded, 2 * _BLOCK)[::_BLOCK] * _WINDOW))


def _samples(spectra: NDArray[np.complexfloating]) -> Samples:
    frames = fft.irfft(spectra) * _WINDOW
    return np.asarray(frames[:-1, _BLOCK:] + frames[1:, :_BLOCK], np.float32).ravel()
