"""Where the audio of a WAV file really ends, which no decoder tells.

Recorders that crash, or write to a pipe, leave a wrong length in the header.
"""

import os
import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, Literal, NamedTuple

from voiceline.dsp.audio import from_pcm16
from voiceline.dsp.files.pieces import JOINED, PIECE, Piece, check_shape

UNKNOWN_SIZE = 0x7F00_0000
"""This and above is what a program that writes to a pipe puts in a header."""

TAG = re.compile(rb"\0?(LIST|id3 |ID3[ \2-\4]|TAG|APETAGEX)")

_USUAL_CODINGS = 1, 2, 3, 6, 7, 0x11, 0x31, 0x38, 0x40, 0xFFFE  # PCM, G.711, ADPCM and GSM
_MOST_CHUNKS = 1000
_SLACK = 64  # bytes by which writers miscount

Order = Literal["little", "big"]
_ORDERS: dict[bytes, Order] = {b"RIFFWAVE": "little", b"RIFXWAVE": "big"}


class Wav(NamedTuple):
    start: int
    size: int
    """Of the audio, in bytes."""

    overruns: bool
    """Whether the audio goes on past its stated length."""

    order: Order
    coding: int
    channels: int
    rate: int
    block: int
    """Bytes for one sample of every channel."""

    bits: int

    @property
    def is_usual(self) -> bool:
        return self.coding in _USUAL_CODINGS

    @property
    def is_pcm16(self) -> bool:
        layout = self.order, self.coding, self.bits, self.block
        return layout == ("little", 1, 16, 2 * self.channels)


def find_audio(file: BinaryIO) -> Wav | None:
    """None unless this is a WAV file with a format, and then audio."""
    end, form = file.seek(0, os.SEEK_END), b""
    file.seek(0)
    head = file.read(12)
    if not (order := _ORDERS.get(head[:4] + head[8:])):
        return None
    chunks = _chunks(file, 12, end, order)
    for name, start, stated in islice(chunks, _MOST_CHUNKS):
        if name == b"fmt ":
            form = file.read(16)
        elif name == b"data" and len(form) == 16:
            held = end - start
            if held + _SLACK < stated < UNKNOWN_SIZE:
                raise ValueError(f"is truncated: it holds {held} of its {stated} bytes of audio")
            overruns = stated + 8 < held and not is_metadata(file, start + stated)
            later = () if overruns else islice(chunks, _MOST_CHUNKS)
            if any(name in (b"RIFF", b"RIFX", b"data") for name, _, _ in later):
                raise ValueError(JOINED)
            fields = struct.unpack(("<" if order == "little" else ">") + "HHI4xHH", form)
            return Wav(start, held if overruns else min(stated, held), overruns, order, *fields)
    return None


def pcm16_pieces(file: BinaryIO, found: Wav) -> Iterator[Piece]:
    """The commonest kind needs no decoder, which would take longer to open than this to read."""
    check_shape(found.rate, found.channels)
    size, step = found.size - found.size % found.block, PIECE // found.channels * found.block
    file.seek(found.start)
    for at in range(0, size or 1, step):
        samples = from_pcm16(file.read(min(step, size - at)))
        yield Piece(samples.reshape(-1, found.channels).T, found.rate)


def is_metadata(file: BinaryIO, at: int) -> bool:
    """Whether a tag or a chunk begins here, perhaps after a byte of padding."""
    left = file.seek(0, os.SEEK_END) - file.seek(at)
    head = file.read(9)
    if chunk := re.match(rb"(?s)\0?(\w[\w ]{3})(....)", head):
        size = min(int.from_bytes(chunk[2], "little"), int.from_bytes(chunk[2], "big"))
        if size < left or chunk[1] in (b"RIFF", b"RIFX"):
            return True
    return bool(TAG.match(head))


def _chunks(file: BinaryIO, at: int, end: int, order: Order) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and stated size of each, with the file left at its start."""
    while at + 8 <= end:
        file.seek(at)
        name, size = file.read(4), int.from_bytes(file.read(4), order)
        yield name, at + 8, size
        at += 8 + size
        if size % 2:  # a byte of padding should follow, but some writers leave it out
            file.seek(at)
            at += file.read(1) == b"\0"
