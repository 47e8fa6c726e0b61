"""The ways in which a program may give a take."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voiceline.dsp.audio import Audio, Samples
from voiceline.dsp.files import MAX_RATE, MIN_RATE, AudioError, read_take
from voiceline.ivr.errors import InputError

Source = Audio | Path | str | bytes | BinaryIO
"""A take: samples with their rate, or a recording as its path, its bytes or an open file."""

Reader = Callable[[Path], Samples]
"""`samples_of`, with any choice of channel or encoding already made."""


def samples_of(
    source: Source, channel: int | None = None, raw: str | None = None, name: str = ""
) -> Samples:
    """`channel` and `raw` are as for `read_take`. An error calls a nameless source `name`."""
    if isinstance(source, Audio):
        if source.samples.ndim != 1 or not MIN_RATE <= source.rate <= MAX_RATE:
            raise InputError(f"an Audio must be one row of samples, at {MIN_RATE} to {MAX_RATE} Hz")
        if source.samples.dtype.kind != "f" or not np.isfinite(source.samples).all():
            raise InputError("the samples of an Audio must be finite floats, with full scale at 1")
        return source.at()
    if isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    elif isinstance(source, np.ndarray | list):
        raise InputError("bare samples have no rate: give them as Audio(samples, rate)")
    elif isinstance(source, io.TextIOBase):
        raise InputError(f"{name_of(source) or 'a take'} is open as text: open it with 'rb'")
    elif not (isinstance(source, Path | str) or hasattr(source, "seekable")):
        kind = type(source).__name__
        raise InputError(f"a take is a path, bytes, an open file or an Audio, and not a {kind}")
    try:
        return read_take(source, name_of(source) or name, channel=channel, raw=raw)
    except AudioError as error:
        raise InputError(str(error)) from None


def name_of(source: object) -> str:
    """The name of its file, if it has one."""
    name = source if isinstance(source, Path | str) else getattr(source, "name", "")
    return str(name) if isinstance(name, Path | str) else ""
