"""The one way that audio files are read and written.

What a file holds decides how it is read. Its name matters only if it has no header.
"""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from voiceline.dsp.audio import RATE, Audio, Samples, to_pcm16
from voiceline.dsp.files import wav
from voiceline.dsp.files.headerless import BY_SUFFIX, Headerless
from voiceline.dsp.files.pieces import MAX_RATE as MAX_RATE
from voiceline.dsp.files.pieces import MIN_RATE as MIN_RATE
from voiceline.dsp.files.pieces import Piece, checked_channel, gather, read_all

LONGEST_TAKE = 120
"""Seconds."""

AUDIO_SUFFIXES = frozenset(
    {*BY_SUFFIX, ".wav", ".wave", ".wav49", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc"}
    | {".ogg", ".oga", ".opus", ".mp3", ".au", ".snd", ".caf", ".sph", ".raw", ".pcm"}
    | {".m4a", ".mp4", ".3gp", ".aac", ".amr", ".awb", ".webm", ".weba", ".mka", ".wma"}
)
"""In lower case."""

CHOOSE_A_CHANNEL = "say which is the caller's with --channel N (`channel` in the APIs), from 1"

File = Path | str | BinaryIO


class AudioError(ValueError):
    """A file that cannot be used as audio; the message names it and says why."""


def read_take(
    source: File, name: str = "", *, channel: int | None = None, raw: str | None = None
) -> Samples:
    """The speech in a recording, at the telephone's rate.

    `name` is the file name of a source that is not a path. `channel` counts from 1, and is needed
    only if two people speak. `raw` describes audio with no header, as ENCODING[:RATE[:CHANNELS]].
    """
    with _opened(source, name) as (file, name):
        channels = gather(_pieces(file, name, raw), LONGEST_TAKE, RATE, channel)
        return channels[_spoken_in(channels)].samples


def read_audio(
    source: File | bytes,
    name: str = "",
    *,
    channel: int | None = None,
    raw: str | None = None,
    max_seconds: float = LONGEST_TAKE,
) -> Audio:
    """As `read_take`, but at the recording's own rate."""
    with _opened(source, name) as (file, name):
        pieces = _pieces(file, name, raw)
        first = next(pieces, None)
        pieces = chain([first] if first else [], pieces)
        if channel is None and first and len(first.samples) > 1:
            channel = 1 + _spoken_in(gather(pieces, max_seconds, RATE))
            pieces = _pieces(file, name, raw)
        return gather(pieces, max_seconds, None, channel)[0]


def read_channels(
    source: File,
    name: str = "",
    *,
    first: int | None = None,
    raw: str | None = None,
    max_seconds: float = LONGEST_TAKE,
) -> list[Samples]:
    """Each channel of a recording at the telephone's rate, beginning with the one named `first`."""
    with _opened(source, name) as (file, name):
        channels = [audio.samples for audio in gather(_pieces(file, name, raw), max_seconds, RATE)]
        if first is not None:
            channels.insert(0, channels.pop(checked_channel(first, len(channels)) - 1))
        return channels


def read_comment(source: File) -> str:
    """What `write_audio` stored beside the samples, if anything."""
    from voiceline.dsp.files.sndfile import comment

    try:
        with _opened(source, "") as (file, _):
            return comment(file) if wav.find_audio(file) else ""
    except AudioError:
        return ""


def write_audio(target: File, samples: Samples, comment: str = "") -> None:
    """Write telephone audio as a 16-bit WAV file, with a channel for each column if it has any."""
    import soundfile

    file = io.BytesIO()  # so that a full disk or a bad path is an OSError that names the cause
    channels = samples.shape[1] if samples.ndim > 1 else 1
    with soundfile.SoundFile(file, "w", RATE, channels, "PCM_16", format="WAV") as sound:
        if comment:
            sound.comment = comment
        sound.buffer_write(to_pcm16(samples), "int16")
    if isinstance(target, str | Path):
        Path(target).write_bytes(file.getvalue())
    else:
        target.write(file.getvalue())


@contextmanager
def _opened(source: File | bytes, name: str) -> Iterator[tuple[BinaryIO, str]]:
    """Open a recording, and put its name to whatever goes wrong while it is open."""
    name = name or (str(source) if isinstance(source, Path | str) else "the recording")
    try:
        with ExitStack() as stack:
            if isinstance(source, Path | str):
                source = stack.enter_context(Path(source).open("rb"))
            elif isinstance(source, bytes):
                source = io.BytesIO(source)
            yield source if source.seekable() else io.BytesIO(read_all(source)), name
    except OSError as error:
        raise AudioError(f"{_shown(name)}: {str(error.strerror or error).lower()}") from error
    except ValueError as error:
        raise AudioError(f"{_shown(name)}: {error}") from error


def _pieces(file: BinaryIO, name: str, raw: str | None) -> Iterator[Piece]:
    """A decoder is loaded only once it is needed, so that commands start quickly."""
    headerless = Headerless.parse(raw) if raw else None
    file.seek(0)
    if not (head := file.read(8)):
        raise ValueError("is empty")
    if (found := wav.find_audio(file)) and found.is_pcm16:
        return wav.pcm16_pieces(file, found)

    from voiceline.dsp.files import sndfile

    if head == b"FORM\0\0\0\0":  # AIFF with no length
        return sndfile.pieces(file)
    if found and found.is_usual:
        return sndfile.wav_pieces(file, found)

    from voiceline.dsp.files.decoding import decode

    if not headerless and (by_name := BY_SUFFIX.get(Path(name).suffix.lower())):
        headerless = Headerless.parse(by_name)
    return decode(file, headerless, found)


def _spoken_in(channels: list[Audio]) -> int:
    """The index of the channel to use. Mixing would add noise, or cancel the voice."""
    if len(channels) == 1:
        return 0

    from voiceline.dsp.takes.sides import only_side  # which loads numba

    side = only_side([audio.samples for audio in channels])
    if side is None:
        raise ValueError(f"holds different speech or keys in its channels: {CHOOSE_A_CHANNEL}")
    return side


def _shown(name: str) -> str:
    """A name that prints on one line, whatever bytes it was made of."""
    return name if name.isprintable() else repr(name)[1:-1]
