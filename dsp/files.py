"""The one way that audio files are read and written.

What a file holds decides how it is read. Its name matters only if it has no header.
"""

import io
import os
import re
import shlex
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from voiceline.dsp.audio import FRAME, RATE, Audio, Samples, to_pcm16

MIN_RATE, MAX_RATE = 4000, 384_000
MAX_CHANNELS = 8
MAX_SAMPLES = 2**27
"""In all channels together, so that no file takes more than 512 MB once decoded."""

MAX_HELD_BYTES = 2**27
"""Of a pipe or an MP3, which is held in memory while it is decoded."""

_UNKNOWN_SIZE = 0x7F00_0000  # and above: what a program that writes to a pipe puts in a header
_PADDING = 4096  # samples by which a codec's count of them may be out
_DC_OFFSET = 0.001  # anything less is left alone, so that a clean file is read exactly

# Encoding and rate by extension, as Asterisk and SoX name them.
_HEADERLESS = {
    **dict.fromkeys([".ul", ".ulaw", ".mu", ".mulaw", ".ulw", ".pcmu"], ("ULAW", 8000)),
    **dict.fromkeys([".al", ".alaw", ".alw", ".pcma"], ("ALAW", 8000)),
    **dict.fromkeys([".sln", ".slin"], ("PCM_16", 8000)),
    **{f".sln{khz}": ("PCM_16", khz * 1000) for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": ("PCM_16", 44100),
    ".gsm": ("GSM610", 8000),
    ".vox": ("VOX_ADPCM", 8000),
}
_HEADER = re.compile(rb"RIF[FX]|RF64|riff|FORM|fLaC|OggS|\.snd|caff|NIST_1A")
_MP3 = re.compile(rb"\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd][\x10-\xef]")
_UNFINISHED_WAV = re.compile(rb"(?s)RIFF....WAVE.*?data\0{4}(?=.{9})(?!LIST|id3 )")
_TEXT = re.compile(rb"(\xef\xbb\xbf)?[\s -~]+")
_MISSING = re.compile(r"(?:data|SSND) : (\d+) \(should be (\d+)\)")  # from libsndfile's log

# What FFmpeg can convert, by how it begins.
_FOREIGN = {
    rb"(?s)....ftyp": "MPEG-4 (.m4a, .mp4 or .3gp)",
    rb"\x1aE\xdf\xa3": "WebM or Matroska",
    rb"#!AMR": "AMR",
    rb"0&\xb2u": "Windows Media",
    rb"\xff[\xf1\xf9][\x40-\x6f][\x40\x80]": "AAC",
    rb"wvpk": "WavPack",
}
_ACCEPTED = (
    "use WAV, FLAC, AIFF, Ogg or MP3, or name headerless audio by its encoding: "
    ".ul, .al, .gsm, .sln (16 bits at 8 kHz) or .sln16"
)

AUDIO_SUFFIXES = frozenset(
    {*_HEADERLESS, ".wav", ".wave", ".wav49", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc"}
    | {".ogg", ".oga", ".opus", ".mp3", ".au", ".snd", ".caf", ".sph"}
    | {".m4a", ".mp4", ".3gp", ".aac", ".amr", ".webm", ".wma", ".g722", ".g729", ".raw", ".pcm"}
)
"""In lower case. Some cannot be read, but deserve a refusal rather than to be passed over."""


class AudioError(ValueError):
    """A file that cannot be used as audio; the message names it and says why."""


def read_audio(source: Path | BinaryIO, name: str = "", *, max_seconds: float = 120) -> Audio:
    """Read the channel that holds the speech. Mixing would add noise, or cancel the voice."""
    channels = read_channels(source, name, max_seconds=max_seconds)
    return max(channels, key=_liveliness) if len(channels) > 1 else channels[0]


def read_channels(
    source: Path | BinaryIO, name: str = "", *, max_seconds: float = 120
) -> list[Audio]:
    """Read each channel of a recording. `name` is the file name of a source that is not a path."""
    with _opened(source, name) as sound:
        frames = _decode(sound, max_seconds)
        return [Audio(_centred(channel), sound.samplerate) for channel in frames.T]


def read_comment(source: Path | BinaryIO) -> str:
    """What `write_audio` stored beside the samples, if anything."""
    try:
        with _opened(source, "") as sound:
            return str(sound.comment)
    except AudioError:
        return ""


def write_audio(target: Path | BinaryIO, samples: Samples, comment: str = "") -> None:
    """Write telephone audio as a 16-bit WAV file."""
    wav = io.BytesIO()  # so that a full disk or a bad path is an OSError that names the cause
    with soundfile.SoundFile(wav, "w", RATE, 1, "PCM_16", format="WAV") as sound:
        if comment:
            sound.comment = comment
        sound.buffer_write(to_pcm16(samples), "int16")
    if isinstance(target, str | Path):
        Path(target).write_bytes(wav.getvalue())
    else:
        target.write(wav.getvalue())


class _Sound(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which upsets MP3 and FLAC of unknown length."""
        return False


@contextmanager
def _opened(source: Path | BinaryIO, name: str) -> Iterator[_Sound]:
    """Open a recording, and put its name to whatever goes wrong while it is open."""
    source = Path(source) if isinstance(source, str) else source
    name = name or (str(source) if isinstance(source, Path) else "the recording")
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                source = stack.enter_context(source.open("rb"))
            yield stack.enter_context(_recognise(source, name))
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{_shown(name)}: is damaged or truncated") from error
    except OSError as error:
        raise AudioError(f"{_shown(name)}: {str(error.strerror or error).lower()}") from error
    except ValueError as error:
        raise AudioError(f"{_shown(name)}: {error}") from error


def _recognise(file: BinaryIO, name: str) -> _Sound:
    if not file.seekable():
        file = _in_memory(file)
    head = _head(file)
    if not head:
        raise ValueError("is empty")
    if match := _UNFINISHED_WAV.match(head):
        file = _in_memory(file)
        file.seek(match.end() - 4)
        file.write(_UNKNOWN_SIZE.to_bytes(4, "little"))
    elif head.startswith(b"OggS") and _ends_within_a_page(file):
        raise ValueError("is truncated: its last Ogg page is incomplete")
    elif not _HEADER.match(head):
        suffix = Path(name).suffix.lower()
        if kind := next((kind for start, kind in _FOREIGN.items() if re.match(start, head)), ""):
            raise ValueError(f"is {kind}, which cannot be read; {_conversion(name)}")
        if suffix in _HEADERLESS and not file.tell():
            encoding, rate = _HEADERLESS[suffix]
            return _Sound(_handle(file), "r", rate, 1, encoding, format="RAW")
        if _MP3.match(head):
            return _Sound(_piped(_in_memory(file).read()))
        if suffix in (".g722", ".g729"):
            raise ValueError(f"is G.{suffix[2:]}, which cannot be read; {_conversion(name)}")
        found = "text" if _TEXT.fullmatch(head) else "data with no audio header"
        raise ValueError(f"holds {found}, beginning {head[:12]!r}; {_ACCEPTED}")
    try:
        return _Sound(_handle(file))
    except soundfile.LibsndfileError as error:
        raise ValueError(f"is damaged, or in an unknown encoding; {_conversion(name)}") from error


def _head(file: BinaryIO) -> bytes:
    """The first bytes after any ID3 tag. The file is left where they start."""
    file.seek(start := 0)
    head = file.read(128)
    if re.match(rb"ID3[\2-\4]\0", head):
        file.seek(start := 10 + sum(byte << 7 * n for n, byte in enumerate(head[9:5:-1])))
        head = file.read(128) or head
    file.seek(start)
    return head


def _ends_within_a_page(ogg: BinaryIO) -> bool:
    """A page has 26 bytes of header, then a count of segments, their sizes, and the segments."""
    ogg.seek(max(0, ogg.seek(0, os.SEEK_END) - 2**16))
    page = b"OggS" + ogg.read().rpartition(b"OggS")[2]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _in_memory(file: BinaryIO) -> BinaryIO:
    data = file.read(MAX_HELD_BYTES + 1)
    if len(data) > MAX_HELD_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_HELD_BYTES >> 20} MB")
    return io.BytesIO(data)


def _handle(file: BinaryIO) -> BinaryIO | int:
    """A descriptor where there is one: it is quicker, and has no name for soundfile to go by."""
    file.seek(0)
    if not isinstance(file, io.BufferedReader | io.BufferedRandom | io.FileIO):
        return file
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return os.dup(file.fileno())


def _piped(data: bytes) -> int:
    """Unless an MP3 comes by pipe, libsndfile may guess its length and stop reading there."""
    reading, writing = os.pipe()

    def pour() -> None:
        with suppress(OSError), os.fdopen(writing, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=pour, daemon=True).start()
    return reading


def _decode(sound: _Sound, max_seconds: float) -> Samples:
    """Every frame, one to a row, trusting no length that a header states."""
    rate, channels = sound.samplerate, sound.channels
    if not MIN_RATE <= rate <= MAX_RATE:
        raise ValueError(f"has a rate of {rate} Hz; the range is {MIN_RATE} to {MAX_RATE}")
    if channels > MAX_CHANNELS:
        raise ValueError(f"has {channels} channels; the limit is {MAX_CHANNELS}")
    sizes = _MISSING.search(sound.extra_info)
    if sizes and int(sizes[2]) + 64 < int(sizes[1]) < _UNKNOWN_SIZE:
        raise ValueError(f"is truncated: it holds {sizes[2]} of its {sizes[1]} bytes of audio")
    limit = int(min(max_seconds * rate, MAX_SAMPLES // channels))
    too_long = ValueError(f"is longer than the limit of {limit / rate:.0f} seconds")
    if limit < sound.frames < _UNKNOWN_SIZE:
        raise too_long
    # Pages of the buffer that are never written take no memory.
    count = min(sound.frames, limit + 1)
    frames: Samples
    if sound.subtype == "PCM_16":  # the usual case, which numpy converts twice as fast
        frames = sound.read(count, "int16", always_2d=True) * np.float32(1 / 32768)
    else:
        frames = sound.read(count, "float32", always_2d=True)
    if len(frames) > limit:
        raise too_long
    if len(frames) + _PADDING < sound.frames < _UNKNOWN_SIZE:
        raise ValueError(f"is truncated: it holds {len(frames)} of its {sound.frames} samples")
    peak = max(frames.max(initial=0), -frames.min(initial=0))
    if not np.isfinite(peak):
        raise ValueError("holds samples that are not numbers")
    if peak > 2:  # floats are sometimes saved on the scale of the integers that they came from
        np.divide(frames, peak, out=frames)
    return np.asarray(frames)


def _centred(channel: Samples) -> Samples:
    offset = float(channel.sum()) / max(1, len(channel))
    return channel - offset if abs(offset) > _DC_OFFSET else np.ascontiguousarray(channel)


def _liveliness(audio: Audio) -> float:
    """How much sound rises clear of the steady noise, rumble aside."""
    samples = audio.at()
    blocks = samples[: len(samples) // (2 * FRAME) * 2 * FRAME].reshape(-1, 2 * FRAME)
    size = np.diff(blocks).std(axis=1)
    return float(np.maximum(size - 2 * np.quantile(size, 0.1), 0).sum()) if len(size) else 0


def _conversion(name: str) -> str:
    return f"convert it with: ffmpeg -i {shlex.quote(_shown(name))} converted.wav"


def _shown(name: str) -> str:
    """A name that prints on one line, whatever bytes it was made of."""
    return name if name.isprintable() else repr(name)[1:-1]
