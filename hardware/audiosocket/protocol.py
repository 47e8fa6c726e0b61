"""AudioSocket's messages, without I/O: a byte of kind, two of length, then the payload."""

import struct
from uuid import UUID

END, CALL_ID, KEY, AUDIO, ERROR = 0x00, 0x01, 0x03, 0x10, 0xFF

RATES = dict(enumerate((8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), AUDIO))
"""For each kind of audio, all of it signed 16-bit little-endian mono."""

_HEADER = struct.Struct(">BH")
_ANY = range(2**16)
_LENGTHS = {END: _ANY, CALL_ID: [16], KEY: [1], ERROR: _ANY} | dict.fromkeys(RATES, _ANY[::2])

GREETING_SIZE = _HEADER.size + 16

Message = tuple[int, bytes]
"""The kind and the payload."""


class GarbledError(Exception):
    """The peer does not speak AudioSocket. Nothing marks where its next message starts."""


def pack(kind: int, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, len(payload)) + payload


def call_id_of(greeting: bytes) -> str:
    """From the first `GREETING_SIZE` bytes of a connection."""
    payload = greeting[-16:]
    if greeting != pack(CALL_ID, payload) or len(greeting) != GREETING_SIZE:
        raise GarbledError("its first message is not a call's UUID")
    return str(UUID(bytes=payload))


class MessageParser:
    """Takes a stream in pieces of any size, and keeps less than one message of it."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[Message]:
        data, start, messages = self._rest + data, 0, []
        while len(data) - start >= _HEADER.size:
            kind, length = _HEADER.unpack_from(data, start)
            if length not in _LENGTHS.get(kind, ()):
                raise GarbledError(f"it sent a message of kind {kind:#04x} and {length} bytes")
            stop = start + _HEADER.size + length
            if stop > len(data):
                break
            messages.append((kind, data[stop - length : stop]))
            start = stop
        self._rest = data[start:]
        return messages
