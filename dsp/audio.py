"""Samples that carry their rate."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray

RATE = 8000
"""Samples a second on every line."""

FRAME = 160
"""Samples in the 20 ms that lines usually deliver at once."""

Samples = NDArray[np.float32]
"""Mono, with full scale at 1. Where a bare array is passed, it is at `RATE`."""


@dataclass(frozen=True, eq=False)
class Audio:
    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int = RATE) -> Samples:
        """The samples at another rate, by default the telephone's."""
        samples = np.ascontiguousarray(self.samples, np.float32)
        return samples if rate == self.rate else soxr.resample(samples, self.rate, rate)


def silence(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.float32)


def from_pcm16(data: bytes) -> Samples:
    """Decode signed 16-bit little-endian samples."""
    samples: Samples = np.frombuffer(data, "<i2") * np.float32(1 / 32768)
    return samples


def to_pcm16(samples: Samples) -> bytes:
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()
