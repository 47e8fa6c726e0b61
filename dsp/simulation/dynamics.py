"""What a telephone does to the level of its sound, a frame at a time."""

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples

FRAME_MS = 1000 * FRAME / RATE
HOLD_MS = 200  # for which a gate stays open after the sound
TARGET_RMS = 0.1
RISE_DB = 0.12  # a frame, which is 6 dB a second


class NoiseGate:
    """Passes nothing until a sound above `threshold` has lasted `late_ms`."""

    def __init__(self, late_ms: float, threshold: float) -> None:
        self._late, self._threshold = late_ms * RATE / 1000, threshold
        self._hold_ms = 0.0
        self._open_for = 0  # samples

    def __call__(self, frame: Samples) -> Samples:
        self._hold_ms = HOLD_MS if frame.std() > self._threshold else self._hold_ms - FRAME_MS
        self._open_for = self._open_for + len(frame) if self._hold_ms > 0 else 0
        return frame * (np.arange(self._open_for - len(frame), self._open_for) >= self._late)


class GainControl:
    """Turns quiet sound up slowly, by at most `most_db`, and loud sound down in about 40 ms."""

    def __init__(self, most_db: float) -> None:
        self._most_db, self._db = most_db, 0.0

    def __call__(self, frame: Samples) -> Samples:
        wanted = min(self._most_db, 20 * np.log10(TARGET_RMS / (float(frame.std()) + 1e-9)))
        before = self._db
        self._db += min((wanted - before) / 2, RISE_DB)
        gain = 10 ** (np.linspace(before, self._db, len(frame), dtype=np.float32) / 20)
        return (frame * gain).clip(-1, 1)
