"""Decodes with PyAV, and checks that nothing was left out, which FFmpeg would only log."""

import io
import os
import re
import struct
from collections.abc import Iterable, Iterator
from itertools import groupby
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer

from voiceline.dsp.files import amr, wav
from voiceline.dsp.files.headerless import Headerless
from voiceline.dsp.files.pieces import DAMAGED, JOINED, PIECE, Piece, check_shape, read_all

# None of these is a playlist. Bare MP3 and AAC have no signature, so other audio can pass for them.
_SIGNED = "wav,w64,aiff,au,caf,nistsphere,flac,ogg,mov,matroska,amr"
_UNSIGNED = "mp3,aac"
_OPTIONS = {
    "protocol_whitelist": "none",  # so that nothing is opened but the file that we hand over
    "codec_whitelist": "none",  # while opening, when FFmpeg would decode pictures to learn of them
    "probesize": "32",
    "max_probe_packets": "1",
}

_SIGNATURE = re.compile(
    rb"(?s)\0\0\0.ftyp|RIF[FX]....WAVE|RF64....WAVE|FORM....AIF|riff\.\x91|caff\0\x01|fLaC[\0\x80]"
    rb"|\x1aE\xdf\xa3.{1,8}B\x86|OggS\0\x02"
)
_PIPED_RF64 = re.compile(rb"(?s)RF64....WAVEds64....\0{16}")  # with its sizes never filled in
_INDEXED = "mov", "matroska"  # an index may follow their audio
_BARE_FRAMES = "mp3", "aac", "amr", "flac"  # which may hold tags, or stop within a frame
_COUNTED = "wav", "aiff", "au", "nistsphere"  # whose headers give the exact length of PCM
_PAGE_HEADER = 300  # bytes of an Ogg page that are in no packet
_CAF_CHUNK, _W64_CHUNK = struct.Struct(">4sq"), struct.Struct("<4s12xq")  # its name and size
_MOST_CHUNKS = 1000
_PADDING = 0.25  # seconds by which a codec's count may be out
_DECODER_OPTIONS = {
    "flac": {"err_detect": "crccheck+explode"},
    "alac": {"flags2": "+skip_manual"},  # or the end of a CAF file would be trimmed twice
}
_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}

_UNKNOWN = (
    "is damaged, or is not audio that can be read: use WAV, FLAC, AIFF, Ogg, MP3, m4a, AAC, WebM or"
    " AMR, or describe headerless audio as in --raw s16le:16000 (`raw` in the APIs)"
)


def decode(file: BinaryIO, headerless: Headerless | None, found: wav.Wav | None) -> Iterator[Piece]:
    """A header counts for more than a description. `found` is the audio of a WAV file."""
    file.seek(0)
    head = file.read(12)
    if head.startswith((b"caff\0\x01", b"riff.\x91")):
        _check_chunks(file, is_caf=head.startswith(b"caff"))
    if head.startswith(b".snd") and head[8:] == bytes(4):
        # Neither decoder reads an AU whose length is 0, as Asterisk writes it, rather than unknown.
        file = io.BytesIO(head[:8] + b"\xff" * 4 + read_all(file))
    guess = not headerless or head.startswith(b"ID3")
    try:
        if container := _open(file, f"{_SIGNED},{_UNSIGNED}" if guess else _SIGNED, found):
            with container:
                yield from _pieces(_contained_frames(container, None if found else file))
        elif headerless:
            yield from _pieces(_bare_frames(file, headerless))
        else:
            raise ValueError(_UNKNOWN)
    except av.error.PatchWelcomeError as error:  # as for Ogg streams that change their form
        raise ValueError(JOINED if head.startswith(b"OggS") else DAMAGED) from error
    except av.FFmpegError as error:
        raise ValueError(DAMAGED) from error


def _check_chunks(file: BinaryIO, *, is_caf: bool) -> None:
    """FFmpeg takes the length of plain audio in a CAF or W64 file from the file's size."""
    header, at, alignment = (_CAF_CHUNK, 8, 1) if is_caf else (_W64_CHUNK, 40, 8)
    end = file.seek(0, os.SEEK_END)
    for _ in range(_MOST_CHUNKS):
        if (held := end - file.seek(at) - header.size) < 0:
            return
        if _SIGNATURE.match(head := file.read(header.size)):
            raise ValueError(JOINED)
        name, stated = header.unpack(head)  # -1 for unknown
        stated -= 0 if is_caf else header.size  # which W64 counts in
        if name == b"data" and held + alignment <= stated < wav.UNKNOWN_SIZE:
            raise ValueError(f"is truncated: it holds {held} of its {stated} bytes of audio")
        is_empty = name == b"data" and stated <= 4  # as from SoX to a pipe, which then starts again
        if is_empty or not 0 <= stated < held:
            return
        at += header.size + stated + -stated % alignment


def _open(file: BinaryIO, formats: str, found: wav.Wav | None) -> InputContainer | None:
    end = found.start + found.size if found else file.seek(0, os.SEEK_END)

    def read(size: int) -> bytes:
        return file.read(max(0, min(size, end - file.tell())))

    def seek(offset: int, whence: int) -> int:
        """A damaged file may point anywhere, and FFmpeg expects -1 rather than an exception."""
        at = offset + (0, file.tell(), end)[whence]
        return file.seek(at) if 0 <= at < end + wav.UNKNOWN_SIZE else -1

    file.seek(0)
    to_end = found or _PIPED_RF64.match(file.read(36))
    file.seek(0)
    nameless: Any = SimpleNamespace(read=read, seek=seek, tell=file.tell)
    options = _OPTIONS | {"format_whitelist": formats, "ignore_length": "1" if to_end else "0"}
    try:
        container: InputContainer = av.open(
            nameless, "r", container_options=options, metadata_errors="replace"
        )
    except av.FFmpegError:
        return None
    return container


def _contained_frames(container: InputContainer, file: BinaryIO | None) -> Iterator[av.AudioFrame]:
    """The frames of the audio track, checked against the file unless its extent is known."""
    tracks = [track for track in container.streams.audio if track.codec_context]
    if len(tracks) != 1:
        raise ValueError(f"holds {len(tracks)} audio tracks that can be decoded, and needs one")
    (track,), kind = tracks, container.format.name.split(",")[0]
    decoder = track.codec_context
    decoder.options = dict(_DECODER_OPTIONS.get(decoder.name, {}))
    seconds, page, read_to, last, broken = 0.0, None, 0, None, None
    for packet in container.demux():
        if packet.size:
            if broken:
                raise broken
            if packet.pos not in (None, page):  # packets that share a page give its position
                page = read_to = packet.pos
            last, read_to = packet, read_to + packet.size
        try:
            for frame in _decoded(decoder, packet) if packet.stream is track else ():
                seconds += frame.samples / frame.rate
                yield frame
        except av.FFmpegError as error:
            if kind not in _BARE_FRAMES:
                raise
            broken = None if wav.TAG.match(bytes(packet)) else error
    if file and last:
        _check_length(container, track, kind, last, seconds)
        _check_rest(file, read_to, kind)


def _decoded(decoder: av.AudioCodecContext, packet: Any) -> Iterable[av.AudioFrame]:
    if decoder.name in amr.SPEECH:
        return amr.frames(decoder, bytes(packet))
    return decoder.decode(packet)


def _check_length(
    container: InputContainer, track: av.AudioStream, kind: str, last: Any, seconds: float
) -> None:
    """Refuse a file that gave fewer seconds than it should have."""
    stated = (container.duration or 0) / av.time_base
    stated_bytes = stated * (track.bit_rate or 0) / 8
    ticks = (last.pts or 0) + (last.duration or 0) - (last.stream.start_time or 0)
    reached = float(ticks * last.time_base)
    # Where a file states no length, FFmpeg guesses one from its size and first bit rate.
    is_guess = (
        kind in _BARE_FRAMES and kind != "flac" and stated_bytes < 1.01 * (container.size or 0)
    )
    if is_guess or stated_bytes >= wav.UNKNOWN_SIZE:
        return
    slack = _PADDING
    if kind in _INDEXED:  # whose length takes in pauses and any video
        seconds = max(seconds, reached)
    elif kind == "flac":  # whose frames are numbered
        stated, slack = max(stated, reached), 0.001
    elif kind in _COUNTED and track.codec_context.name.startswith("pcm_"):
        slack = 0.01  # by which writers miscount
    if seconds + slack < stated:
        raise ValueError(f"is truncated: it holds {seconds:.2f} of its {stated:.2f} seconds")


def _check_rest(file: BinaryIO, at: int, kind: str) -> None:
    """Refuse a file in which there may be audio after the last packet."""
    file.seek(at)
    rest = file.read(1 << 24)
    if _SIGNATURE.search(rest):
        raise ValueError(JOINED)
    if kind in _INDEXED or len(rest.rstrip(b"\0")) <= _PAGE_HEADER:
        return
    if not (_ends_with_a_page(file) if kind == "ogg" else wav.is_metadata(file, at)):
        raise ValueError("is truncated, or goes on past the length that its header states")


def _ends_with_a_page(ogg: BinaryIO) -> bool:
    """If a packet runs on into the last page, FFmpeg's positions fall short of the file's end."""
    ogg.seek(max(0, ogg.seek(0, os.SEEK_END) - 2**16))
    page = b"OggS" + ogg.read().rpartition(b"OggS")[2]
    # 26 bytes of header, a count of segments, their sizes, and the segments.
    return len(page) > 26 and len(page) == 27 + page[26] + sum(page[27 : 27 + page[26]])


def _bare_frames(file: BinaryIO, form: Headerless) -> Iterator[av.AudioFrame]:
    check_shape(form.rate, form.channels)
    decoder: Any = av.CodecContext.create(form.encoding.codec, "r")
    decoder.sample_rate, decoder.layout = form.rate, f"{form.channels}c"
    size = form.encoding.frame * form.channels
    file.seek(0)
    while len(data := file.read(1024 * size)) >= size:
        yield from decoder.decode(av.Packet(data[: len(data) // size * size]))


def _pieces(frames: Iterable[av.AudioFrame]) -> Iterator[Piece]:
    """A frame lasts some milliseconds, which is too little for numpy to be quick."""

    def shape(frame: av.AudioFrame) -> tuple[str, int, int]:
        return frame.format.name, frame.layout.nb_channels, frame.rate

    for (form, channels, rate), alike in groupby(frames, shape):
        check_shape(rate, channels)
        kind, planar = np.dtype(_TYPES[form.removesuffix("p")]), form.endswith("p")
        width = 1 if planar else channels
        planes = [io.BytesIO() for _ in range(channels // width)]
        for frame in alike:
            for held, plane in zip(planes, frame.planes, strict=False):
                held.write(memoryview(plane)[: frame.samples * width * kind.itemsize])
            if planes[0].tell() * len(planes) >= PIECE * kind.itemsize:
                yield Piece(_floats(planes, kind, width), rate)
                planes = [io.BytesIO() for _ in planes]
        yield Piece(_floats(planes, kind, width), rate)


def _floats(planes: list[io.BytesIO], kind: np.dtype[Any], width: int) -> Any:
    rows = [np.frombuffer(plane.getvalue(), kind).reshape(-1, width).T for plane in planes]
    with np.errstate(over="ignore", invalid="ignore"):
        samples = np.concatenate(rows, dtype=np.float32, casting="unsafe")
    if kind.kind != "f":
        samples *= 2.0 ** (1 - 8 * kind.itemsize)
    return samples - 1 if kind.kind == "u" else samples
