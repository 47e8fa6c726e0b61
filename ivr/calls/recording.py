"""The recording of a call: the caller's side, labelled so that it replays exactly."""

import io
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.files import read_comment, write_audio
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.speech.frames import HOP, WIDTH
from voiceline.dsp.takes.utterances import find_sounds, runs
from voiceline.store.calls import Verdict


class Label(msgspec.Struct, omit_defaults=True):
    """Kept as JSON in the WAV file's comment, since keys need not have come as tones."""

    call: str
    serial: int
    customer: str
    takes: list[int]
    """The sample at which each take began."""

    digits: dict[int, str] = {}
    """Those that were asked for, by the sample at which their take began."""


class CallRecording:
    def __init__(self, *, hide_keys: bool) -> None:
        """With `hide_keys` only the takes are audible, since a PIN may be keyed at any moment."""
        self._hide_keys = hide_keys
        self._chunks: list[Samples] = []
        self._length = 0
        self._takes: list[slice] = []
        self._digits: dict[int, str] = {}

    def add(self, samples: Samples) -> None:
        self._chunks.append(samples)
        self._length += len(samples)

    def mark_take(self, length: int, digits: str) -> None:
        """The last `length` samples were listened to for a take."""
        start = self._length - length
        self._takes.append(slice(start, self._length))
        if digits:
            self._digits[start] = digits

    def as_wav(self, verdict: Verdict) -> bytes | None:
        """None unless a claim was judged. An enrolment is never kept, as it holds the code."""
        if verdict.kind != "verify" or not verdict.customer or not verdict.serial:
            return None
        starts = [take.start for take in self._takes]
        label = Label(verdict.call, verdict.serial, verdict.customer, starts, self._digits)
        samples = np.concatenate(self._chunks)
        if self._hide_keys:
            heard, samples = samples, np.zeros_like(samples)
            for take in self._takes:
                samples[take] = _without_keys(heard[take])
        wav = io.BytesIO()
        write_audio(wav, samples, msgspec.json.encode(label).decode())
        return wav.getvalue()


def label_of(source: Path | BinaryIO) -> Label | None:
    """None for a recording made elsewhere."""
    try:
        return msgspec.json.decode(read_comment(source), type=Label)
    except msgspec.DecodeError:
        return None


def _without_keys(samples: Samples) -> Samples:
    """Silence every tone, and then any key that can still be decoded under speech."""
    samples = samples.copy()
    for first, stop in runs(find_sounds(samples).tone):
        samples[max(0, first * HOP - WIDTH) : stop * HOP + 2 * WIDTH] = 0
    while presses := decode_keys(samples):
        for press in presses:
            samples[max(0, press.at - RATE // 10) : press.at + RATE // 5] = 0
    return samples
