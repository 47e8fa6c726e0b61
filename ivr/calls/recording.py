"""The recording of a call: its takes, labelled so that it replays exactly."""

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

    ends: list[int] = []
    """The sample after each take. Release 0.2.0 kept all that it listened to, and gave none."""


class KeptTake(NamedTuple):
    at: int
    """The sample of the call at which it began."""

    samples: Samples
    digits: str
    """Those that were asked for, if any."""


def as_wav(verdict: Verdict, takes: Sequence[KeptTake]) -> bytes | None:
    """None unless a claim was judged. An enrolment is never kept."""
    if not (label := label_for(verdict, takes)):
        return None
    wav = io.BytesIO()
    write_audio(wav, laid_out(takes), label)
    return wav.getvalue()


def laid_out(takes: Sequence[KeptTake], length: int = 0) -> Samples:
    """Only the takes are audible, since a PIN or a code may be keyed at any moment."""
    places = _places(takes)
    samples = np.zeros(max(length, places[-1][1] if places else 0), np.float32)
    for (start, stop), take in zip(places, takes, strict=True):
        samples[start:stop] = without_keys(take.samples)
    return samples


def label_for(verdict: Verdict, takes: Sequence[KeptTake]) -> str:
    """As the text of a WAV file's comment. It is empty unless a claim was judged."""
    if verdict.kind != "verify" or not (verdict.customer and verdict.serial and takes):
        return ""
    starts, ends = map(list, zip(*_places(takes), strict=True))
    digits = {at: take.digits for at, take in zip(starts, takes, strict=True) if take.digits}
    label = Label(verdict.call, verdict.serial, verdict.customer, starts, digits, ends)
    return msgspec.json.encode(label).decode()


def _places(takes: Sequence[KeptTake]) -> list[tuple[int, int]]:
    """Where each lies in the recording: as in the call, unless their margins would overlap."""
    places, stop = [], 0
    for take in takes:
        start = max(take.at, stop)
        places.append((start, stop := start + len(take.samples)))
    return places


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
