"""Finds the speaker's sound in the microphone's, since drivers know only part of the delay."""

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence

MEMORY = 4.0
"""Seconds of either side that are compared."""

LONGEST = 3 * RATE // 2
TAIL = RATE // 20  # allowed after the last reflection that can be told

_SIZE = 1 << 16
_CLEAR = 0.07  # a perfect copy correlates at 1, a very live room at 0.1, other speech near 0.03


class Recent:
    """The last few seconds of a stream. `samples` is replaced, never written to."""

    def __init__(self, seconds: float = MEMORY) -> None:
        self.samples = silence(0)
        self._size = round(seconds * RATE)

    def add(self, samples: Samples) -> None:
        self.samples = np.concatenate([self.samples, samples])[-self._size :]


def echo_to_come(played: Samples, heard: Samples) -> int:
    """How many more samples must be heard before the echo of what was played is over.

    The two are lined up at their ends. Their correlation is whitened, so that it peaks sharply at
    each delay however the room colours the sound.
    """
    cross = np.fft.rfft(played[::-1], _SIZE) * np.fft.rfft(heard[::-1], _SIZE).conj()
    likeness = np.fft.irfft(cross / (np.abs(cross) + 1e-9))
    delays = np.flatnonzero(np.abs(np.roll(likeness, TAIL)[: TAIL + LONGEST]) > _CLEAR)
    return int(delays[-1]) if len(delays) else 0
