"""The bytes between a host and a voice modem, without I/O. A read may end anywhere."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from voiceline.dsp.signalling.tones import KEYS
from voiceline.hardware.events import Key

DLE = b"\x10"
ETX, CAN, SUB = "\x03", "\x18", "\x1a"

LONGEST_TEXT = 256
"""Bytes in a reply or a packet."""

_ESCAPE = re.compile(DLE + b"(.?)", re.DOTALL)
_UNPRINTABLE = bytes([*range(32), *range(127, 256)])


@dataclass(frozen=True)
class Signal:
    """The character after a DLE: an event from the modem, or a command from the host."""

    code: str


Heard = str | bytes | Signal | Key
"""From the modem: a line of text, some audio, an event, or one press of a key."""


def shield(audio: bytes) -> bytes:
    return audio.replace(DLE, DLE + DLE)


def signals(codes: str) -> bytes:
    return b"".join(DLE + code.encode("latin-1") for code in codes)


class Unshielder:
    """Parts a stream, in either direction, into its data and its signals."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> Iterator[bytes | Signal]:
        first, *rest = _ESCAPE.split(self._held + data)
        self._held = b""
        run = bytearray(first)
        for code, following in zip(rest[::2], rest[1::2], strict=True):
            if not code:
                self._held = DLE
            elif code == DLE:
                run += DLE
            elif code == SUB.encode():
                run += DLE + DLE
            else:
                if run:
                    yield bytes(run)
                    run.clear()
                yield Signal(code.decode("latin-1"))
            run += following
        if run:
            yield bytes(run)


class ModemParser:
    """Reads what a modem sends. Events may come anywhere, even inside a word of a reply."""

    def __init__(self) -> None:
        self.expects_audio = False
        """Set by the host: audio follows the CONNECT of a recording, but not that of a playback."""

        self.in_audio = False
        self._unshielder = Unshielder()
        self._line = b""
        self._packet: bytes | None = None
        self._line_feed_due = False
        self._key_down = self._key_counted = False

    def feed(self, data: bytes) -> Iterator[Heard]:
        for item in self._unshielder.feed(data):
            yield from self._signal(item) if isinstance(item, Signal) else self._data(item)

    def release_key(self) -> None:
        """Forget a press that began and never ended, which would hide every key after the next."""
        self._key_down = self._key_counted = False

    def _signal(self, signal: Signal) -> Iterator[Heard]:
        code = signal.code
        if code in "/~":
            self._key_down, self._key_counted = code == "/", False
        elif code in KEYS:
            if not self._key_counted:
                yield Key(code)
            self._key_counted = self._key_down  # between brackets, a held key repeats
        elif code in "X." and not self.in_audio:
            # Among replies a packet is just more lines, so a stray start can hide none of them.
            if code == ".":
                yield from self._character(b"\n")
        elif code == "X":
            self._packet = b""
        elif code == ".":
            packet, self._packet = self._packet or b"", None
            yield from filter(None, map(_text, packet.splitlines()))
        else:
            if code == ETX:
                self.in_audio, self._packet = False, None
            yield signal

    def _data(self, data: bytes) -> Iterator[Heard]:
        if self._packet is not None:
            packet = self._packet + data
            self._packet = packet if len(packet) <= LONGEST_TEXT else None  # its end was lost
            data = packet[LONGEST_TEXT:]
        at = 0
        while at < len(data) and not self.in_audio:
            yield from self._character(data[at : at + 1])
            at += 1
        if audio := data[at:]:
            if self._line_feed_due:
                audio, self._line_feed_due = audio.removeprefix(b"\n"), False
            if audio:
                yield audio

    def _character(self, byte: bytes) -> Iterator[str]:
        if byte not in b"\r\n":
            self._line = (self._line + byte)[:LONGEST_TEXT]
            return
        text, self._line = _text(self._line), b""
        if self.expects_audio and text.startswith("CONNECT"):
            self.expects_audio, self.in_audio = False, True
            self._line_feed_due = byte == b"\r"
        if text:
            yield text


def _text(line: bytes) -> str:
    return line.translate(None, _UNPRINTABLE).decode().strip()
