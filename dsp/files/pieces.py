"""Audio as it is decoded: a piece at a time, so that memory follows what is kept of it."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

from voiceline.dsp.audio import Audio, Samples

MIN_RATE, MAX_RATE = 4000, 384_000
MAX_CHANNELS = 8
MAX_SAMPLES = 2**27
"""In all channels together, which bounds the time that a small file can take to decode."""

MAX_HELD_BYTES = 2**27
"""Of what was written to a pipe, and must be held in memory to be decoded."""

PIECE = 2**17
"""About how many samples a piece holds."""

DAMAGED = "is damaged or truncated"
JOINED = "is several recordings joined, of which only the first could be read"

_DC_OFFSET = 0.001  # anything less is left alone, so that a clean file is read exactly


class Piece(NamedTuple):
    samples: NDArray[np.float32]
    """One row for each channel."""

    rate: int


def read_all(file: BinaryIO) -> bytes:
    data = file.read(MAX_HELD_BYTES + 1)
    if len(data) > MAX_HELD_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_HELD_BYTES >> 20} MB")
    return data


def check_shape(rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise ValueError(f"has a rate of {rate} Hz; the range is {MIN_RATE} to {MAX_RATE}")
    if not 1 <= channels <= MAX_CHANNELS:
        raise ValueError(f"has {channels} channels; the limit is {MAX_CHANNELS}")


def gather(
    pieces: Iterable[Piece], max_seconds: float, rate: int | None, channel: int | None = None
) -> list[Audio]:
    """Every channel or just one, counted from 1, at `rate` or else at its own."""
    tracks: list[_Track] = []
    shape, length = None, 0
    for samples, own_rate in pieces:
        count = len(samples)
        if not shape:
            check_shape(*(shape := (own_rate, count)))
            wanted = range(count) if channel is None else [checked_channel(channel, count) - 1]
            tracks = [_Track(own_rate, rate or own_rate) for _ in wanted]
        if shape != (own_rate, count):
            raise ValueError("is several recordings joined, with different rates or channels")
        limit = min(max_seconds * own_rate, MAX_SAMPLES // count)
        if (length := length + samples.shape[1]) > limit:
            raise ValueError(f"is longer than the limit of {limit / own_rate:.0f} seconds")
        for track, row in zip(tracks, wanted, strict=True):
            track.add(samples[row])
    if not tracks:
        raise ValueError(f"{DAMAGED}: it holds no audio")
    return [track.finish() for track in tracks]


def checked_channel(channel: int, count: int) -> int:
    if not 1 <= channel <= count:
        raise ValueError(f"has no channel {channel}: they are counted from 1, and it has {count}")
    return channel


class _Track:
    def __init__(self, own_rate: int, rate: int) -> None:
        self._rate = rate
        self._resampler = None if rate == own_rate else soxr.ResampleStream(own_rate, rate, 1)
        self._parts: list[Samples] = []
        self._level = self._peak = 0.0

    def add(self, samples: Samples) -> None:
        peak = max(samples.max(initial=0), -samples.min(initial=0))
        if not peak < 2**32:
            raise ValueError("holds samples that are not numbers")
        self._peak = max(self._peak, peak)
        if self._resampler:
            if not self._parts:  # an offset would be a step to the resampler, and so a click
                self._level = _offset(samples)
            samples = self._resampler.resample_chunk(
                samples - self._level if self._level else np.ascontiguousarray(samples)
            )
        self._parts.append(samples)

    def finish(self) -> Audio:
        if self._resampler:
            self._parts.append(self._resampler.resample_chunk(np.empty(0, np.float32), last=True))
        samples = np.concatenate(self._parts)
        self._parts.clear()
        if self._level:
            samples += self._level
        if self._peak > 2:  # floats are sometimes saved on the scale of integers
            samples /= self._peak
        if offset := _offset(samples):
            samples -= offset
        return Audio(samples, self._rate)


def _offset(samples: Samples) -> float:
    mean = float(samples.sum()) / max(1, len(samples))
    return mean if abs(mean) > _DC_OFFSET else 0
