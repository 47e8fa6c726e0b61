"""The JSON messages of a media stream. Bytes are base64 on the wire, as msgspec has them."""

from typing import Literal

import msgspec


class _Body(msgspec.Struct, rename="camel"):
    pass


class MediaFormat(_Body):
    encoding: Literal["audio/x-mulaw"]
    sample_rate: Literal[8000]
    channels: Literal[1]


class Start(_Body):
    call_sid: str
    media_format: MediaFormat
    custom_parameters: dict[str, str] = {}


class Media(_Body, omit_defaults=True):
    payload: bytes
    timestamp: int = 0
    """From Twilio only: milliseconds since the stream began."""


class Digit(_Body):
    digit: str


class Name(_Body):
    name: str


class Message(msgspec.Struct, rename="camel", omit_defaults=True):
    """To or from Twilio. The field that has the name of the event holds its content."""

    event: str
    stream_sid: str = ""
    start: Start | None = None
    media: Media | None = None
    dtmf: Digit | None = None
    mark: Name | None = None


decode = msgspec.json.Decoder(Message, strict=False).decode  # its numbers come as strings


def encode(message: Message) -> str:
    return msgspec.json.encode(message).decode()
