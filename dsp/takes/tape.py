"""The latest audio of a call. Each frame is measured once, however often it is looked at."""

import numpy as np

from voiceline.dsp.audio import RATE, Samples, checked
from voiceline.dsp.speech.frames import HOP
from voiceline.dsp.takes.take import Take

_ROOM = 8 * RATE  # samples that can be added before those that are kept must move


class Tape:
    """Moments are samples since the call began."""

    def __init__(self) -> None:
        self.origin = self.now = 0
        """The first sample that is kept, which begins a frame, and the one after the last."""

        self._samples = np.empty(_ROOM, np.float32)
        self._levels, self._pure = np.empty(0, np.float32), np.empty(0, np.bool_)

    def add(self, samples: Samples) -> None:
        start = self.now - self.origin
        stop = start + len(samples := checked(samples))
        if stop > len(self._samples):
            kept, self._samples = self._samples[:start], np.empty(stop + _ROOM, np.float32)
            self._samples[:start] = kept
        self._samples[start:stop] = samples
        self.now += len(samples)

    def forget(self, before: int) -> None:
        if (frames := (before - self.origin) // HOP) > 0:
            self.origin += frames * HOP
            self._samples = self._samples[frames * HOP :]
            self._levels, self._pure = self._levels[frames:], self._pure[frames:]

    def between(self, start: int, stop: int) -> Samples:
        return self._samples[max(0, start - self.origin) : stop - self.origin]

    def take(self, stop: int) -> Take:
        """All that is kept, up to a moment no earlier than the last one asked for."""
        whole = Take(self.between(self.origin, stop))
        known = max(0, len(self._levels) - 1)  # the last frame's purity depends on what follows
        new = Take(whole.samples[known * HOP :])
        self._levels = whole.levels = np.concatenate([self._levels[:known], new.levels])
        self._pure = whole.pure = np.concatenate([self._pure[:known], new.pure])
        return whole
