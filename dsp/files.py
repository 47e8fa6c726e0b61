"""The one way that audio files are read and written."""

from pathlib import Path
from typing import BinaryIO

import soundfile

from dsp.audio import RATE, Audio, Samples


class AudioError(ValueError):
    """A file that cannot be used as audio; the message names it and says why."""


def read_audio(source: Path | BinaryIO, name: str = "", *, max_seconds: float = 120) -> Audio:
    """Read a recording as mono. `name` is the file name of a source that is not a path."""
    try:
        samples, rate = soundfile.read(source, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{name or source}: {error.error_string}") from error
    return Audio(samples.mean(axis=1), rate)


def write_audio(target: Path | BinaryIO, samples: Samples, comment: str = "") -> None:
    """Write telephone audio as a 16-bit WAV file."""
    with soundfile.SoundFile(target, "w", RATE, 1, "PCM_16", format="WAV") as file:
        if comment:
            file.comment = comment
        file.write(samples)
