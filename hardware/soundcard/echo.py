"""Finds the speaker's sound in the microphone's, since drivers know only part of the delay."""

import numpy as np

from voiceline.dsp.audio import RATE, Samples, silence
from voiceline.dsp.takes.echo import find_delay

MEMORY = 4.0
"""Seconds of either side that are compared."""

TAIL = RATE // 20  # allowed for its first reflections


class Recent:
    """The last few seconds of a stream. `samples` is replaced, never written to."""

    def __init__(self, seconds: float = MEMORY) -> None:
        self.samples = silence(0)
        self._size = round(seconds * RATE)

    def add(self, samples: Samples) -> None:
        self.samples = np.concatenate([self.samples, samples])[-self._size :]


def echo_to_come(played: Samples, heard: Samples) -> int:
    """How many more samples must be heard before the echo of what was played is over.

    The two are lined up at their ends.
    """
    lead = len(played) - len(heard) + TAIL
    delay = find_delay(played, np.pad(heard, (max(0, lead), 0))[max(0, -lead) :])
    return delay or 0
