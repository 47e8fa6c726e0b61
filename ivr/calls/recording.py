"""The recording of a call: the caller's side, labelled so that it replays exactly."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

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


class Mark(NamedTuple):
    """The samples of a call that were listened to for a take, and any digits asked for."""

    start: int
    stop: int
    digits: str


class CallRecording:
    """Only the takes are audible, since a PIN or a code may be keyed at any moment."""

    def __init__(self) -> None:
        self._chunks: list[Samples] = []

    def add(self, samples: Samples) -> None:
        self._chunks.append(samples)

    def as_wav(self, verdict: Verdict, marks: Sequence[Mark]) -> bytes | None:
        """None unless a claim was judged. An enrolment is never kept, as it holds the code."""
        if not (label := label_for(verdict, marks)):
            return None
        heard = np.concatenate(self._chunks)
        samples = np.zeros_like(heard)
        for start, stop, _ in marks:
            samples[start:stop] = without_keys(heard[start:stop])
        wav = io.BytesIO()
        write_audio(wav, samples, label)
        return wav.getvalue()


def label_for(verdict: Verdict, marks: Sequence[Mark]) -> str:
    """As the text of a WAV file's comment. It is empty unless a claim was judged."""
    if verdict.kind != "verify" or not verdict.customer or not verdict.serial:
        return ""
    starts = [mark.start for mark in marks]
    digits = {mark.start: mark.digits for mark in marks if mark.digits}
    label = Label(verdict.call, verdict.serial, verdict.customer, starts, digits)
    return msgspec.json.encode(label).decode()


def label_of(source: Path | BinaryIO) -> Label | None:
    """None for a recording made elsewhere."""
    try:
        return msgspec.json.decode(read_comment(source), type=Label)
    except msgspec.DecodeError:
        return None


def without_keys(samples: Samples) -> Samples:
    """Silence every tone, and then any key that can still be decoded under speech."""
    samples = samples.copy()
    for first, stop in runs(find_sounds(samples).tone):
        samples[max(0, first * HOP - WIDTH) : stop * HOP + 2 * WIDTH] = 0
    while presses := decode_keys(samples):
        for press in presses:
            samples[max(0, press.at - RATE // 10) : press.at + RATE // 5] = 0
    return samples
