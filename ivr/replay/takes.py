"""The takes in a recorded call, without its keys, tones and pauses."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.files import read_audio, write_audio
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
from voiceline.ivr.calls.recording import Label, label_of
from voiceline.ivr.dialogue.messages import Spoke
from voiceline.ivr.errors import InputError
from voiceline.ivr.replay.actions import heard_actions, labelled_actions
from voiceline.ivr.replay.sides import LONGEST_RECORDING, read_call, read_keys
from voiceline.ivr.verification.sources import samples_of


class Said(NamedTuple):
    samples: Samples

    digits: str = ""
    """Those that were asked for; empty for the phrase."""


def labelled_takes(samples: Samples, label: Label) -> list[Said]:
    actions = labelled_actions(samples, label)
    return [Said(e.samples, label.digits.get(at, "")) for at, e in actions if isinstance(e, Spoke)]


def kept_takes(wav: bytes) -> tuple[int, list[Said]]:
    """The serial and the takes of a call that the store keeps."""
    if not (label := label_of(io.BytesIO(wav))):
        return 0, []
    samples = read_audio(io.BytesIO(wav), max_seconds=LONGEST_RECORDING).at()
    return label.serial, labelled_takes(samples, label)


def take_files(wav: bytes) -> Iterator[tuple[str, bytes]]:
    """Each take of a kept call as a WAV file, with an ending for its name."""
    for number, (samples, digits) in enumerate(kept_takes(wav)[1], 1):
        write_audio(file := io.BytesIO(), samples)
        yield f"-{number}-{digits or 'phrase'}", file.getvalue()


def is_call(path: Path, channel: int | None = None, raw: str | None = None) -> bool:
    """Whether a file is one of our recordings or holds keys, rather than being one take."""
    return bool(read_keys(path, channel, raw)[1] or label_of(path))


def phrase_in(path: Path, channel: int | None = None, raw: str | None = None) -> Samples:
    """A take as it is, or else the first usable take of the phrase in a recorded call."""
    if not is_call(path, channel, raw):
        return samples_of(path, channel, raw)
    channels, presses = read_call(path, channel, raw)
    if label := label_of(path):
        takes = [said.samples for said in labelled_takes(channels[0], label) if not said.digits]
    else:
        takes = [e.samples for _, e in heard_actions(channels, presses) if isinstance(e, Spoke)]
    if not takes:
        raise InputError(f"{path} is a call in which the phrase is not said")
    return next((take for take in takes if not flaw_of(Take(take))), takes[0])
