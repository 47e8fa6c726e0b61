"""The JSON messages of a media stream. Bytes are base64 on the wire, as msgspec has them."""

from typing import Literal

import msgspec


class _Body(msgspec.Struct, rename="camel"):
    pass


class MediaFormat(_Body):
    encoding: Literal["audio/x-mulaw"]
    sample_rate: Literal[8000]
    channels: Literal[1]


class Stream(_Body):
    call_sid: str
    media_format: MediaFormat
    custom_parameters: dict[str, str] = {}


class Payload(_Body):
    payload: bytes


class Digit(_Body):
    digit: str


class Name(_Body):
    name: str


class Message(msgspec.Struct, rename="camel", omit_defaults=True):
    """To or from Twilio. The field that has the name of the event holds its content."""

    event: str
    stream_sid: str = ""
    start: Stream | None = None
    media: Payload | None = None
    dtmf: Digit | None = None
    mark: Name | None = None


decode = msgspec.json.Decoder(Message).decode


def encode(message: Message) -> str:
    return msgspec.json.encode(message).decode()
