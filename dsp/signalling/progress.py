"""The tones that an exchange plays once the far end has gone: busy, reorder and dial.

Cadences differ from country to country, so none is assumed. What gives these tones away is that
they come back at exactly the same pitch and level, with nothing else in between.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from voiceline.dsp.audio import RATE, Samples, checked, silence
from voiceline.dsp.signalling.goertzel import BLOCK, FILTERS, fit_sine, goertzel, tune
from voiceline.dsp.signalling.tones import amplitude

_SIGNALS = (
    (480, 620),  # North American busy and reorder
    (350, 445),  # dial: 440 Hz in North America, 450 in the United Kingdom
    (425,),  # most of Europe
    (400,),  # British busy
)
_HZ = [hz for signal in _SIGNALS for hz in signal]
_TUNING = tune(_HZ)
_TURNS = tune(_HZ, BLOCK)

_FAINTEST = amplitude(-45) ** 2 / 2
_MAX_OFFSET = 13  # Hz from the nominal frequency
_MAX_DRIFT = 2  # Hz from one window to another
_MAX_SWELL = 1.4  # the ratio of their powers
_MIN_SHARE = 0.7  # of the energy

_WINDOW = RATE // 20
# Times, in windows of 50 ms.
_MEMORY = 50
_MIN_SOUNDING = 8
_MIN_SPAN = 26


class _Window(NamedTuple):
    power: float
    pitch: float  # the mean frequency of the signal that fills it, or 0

    def repeats(self, other: "_Window") -> bool:
        return (
            abs(self.pitch - other.pitch) < _MAX_DRIFT
            and other.power / _MAX_SWELL < self.power < other.power * _MAX_SWELL
        )


class ProgressTones:
    """Listens for the sign that the caller has hung up, however the audio is cut up."""

    def __init__(self) -> None:
        self._waiting = silence(0)
        self._windows: deque[_Window] = deque(maxlen=_MEMORY)
        self._gone = False

    def feed(self, samples: Samples) -> bool:
        """True from the moment that one of the tones has been heard."""
        self._waiting = np.concatenate([self._waiting, checked(samples)])
        while len(self._waiting) >= _WINDOW and not self._gone:
            self._windows.append(_measure(self._waiting[:_WINDOW]))
            self._waiting = self._waiting[_WINDOW:]
            self._gone = self._windows[-1].pitch > 0 and _persists(list(self._windows))
        if self._gone:
            self._waiting = silence(0)
        return self._gone


def _persists(windows: list[_Window]) -> bool:
    """Whether the last window's signal has had the line to itself for long enough."""
    repeats = [n for n, window in enumerate(windows) if window.repeats(windows[-1])]
    since = windows[repeats[0] :]
    energy = sum(windows[n].power for n in repeats)
    return (
        len(repeats) >= _MIN_SOUNDING
        and len(since) >= _MIN_SPAN
        and energy > 0.5 * sum(window.power for window in since)
    )


def _measure(samples: Samples) -> _Window:
    samples = samples - samples.sum() / len(samples)
    power = float(samples @ samples) / len(samples)
    blocks = np.empty((_WINDOW // BLOCK, 2, FILTERS), np.float32)
    goertzel(samples, _TUNING, blocks)
    for signal in _SIGNALS:
        sines = [fit_sine(blocks, _TURNS, _HZ.index(hz)) for hz in signal]
        clear = all(sine.power > power / 8 and abs(sine.offset) < _MAX_OFFSET for sine in sines)
        if clear and sum(sine.power for sine in sines) > max(_MIN_SHARE * power, _FAINTEST):
            return _Window(power, (sum(signal) + sum(sine.offset for sine in sines)) / len(signal))
    return _Window(power, 0)
