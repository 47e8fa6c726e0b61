"""The recording of a call: the caller's side, labelled so that it replays exactly."""

import io
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.files import read_comment, write_audio
from voiceline.store.calls import Verdict


class Label(msgspec.Struct):
    """Kept as JSON in the WAV file's comment, since keys need not have come as tones."""

    call: str
    serial: int
    customer: str
    takes: list[int]
    """The sample at which each take began."""


class Tape:
    def __init__(self) -> None:
        self._chunks: list[Samples] = []
        self._takes: list[int] = []

    def add(self, samples: Samples) -> None:
        self._chunks.append(samples)

    def mark_take(self, at: int) -> None:
        self._takes.append(at)

    def as_wav(self, verdict: Verdict) -> bytes | None:
        """None unless a claim was judged. An enrolment is never kept, as it holds the code."""
        if verdict.kind != "verify" or not verdict.customer or not verdict.serial:
            return None
        label = Label(verdict.call, verdict.serial, verdict.customer, self._takes)
        wav = io.BytesIO()
        write_audio(wav, np.concatenate(self._chunks), msgspec.json.encode(label).decode())
        return wav.getvalue()


def label_of(source: Path | BinaryIO) -> Label | None:
    """None for a recording made elsewhere."""
    try:
        return msgspec.json.decode(read_comment(source), type=Label)
    except msgspec.DecodeError:
        return None
