from typing import Annotated, Literal

from msgspec import Meta

from voiceline.hardware.settings import LineSettings

CodecName = Literal["mu-law", "a-law", "unsigned-8", "signed-8", "signed-16"]
Number = Annotated[str, Meta(pattern=r"\A[0-9*#]{1,20}\Z")]
Byte = Annotated[int, Meta(ge=0, le=255)]


class ModemSettings(LineSettings, frozen=True):
    """Described in docs/analogue.md."""

    ports: tuple[str, ...] = ()
    baud: Annotated[int, Meta(ge=9600, le=4_000_000)] = 115_200
    rings: Annotated[int, Meta(ge=1, le=20)] = 2
    codec: CodecName | None = None
    codec_number: Byte | None = None
    play_gain: Byte = 128
    record_gain: Byte = 128
    lead_seconds: Annotated[float, Meta(ge=0.05, le=60)] = 0.2
    commands: tuple[Annotated[str, Meta(pattern=r"\A[Aa][Tt][ -~]*\Z")], ...] = ()
    flash_seconds: Annotated[float, Meta(ge=0.05, le=2)] = 0.5
    transfer_to: Number | None = None
    help_to: Number | None = None

    def __post_init__(self) -> None:
        if self.codec_number is not None and not self.codec:
            raise ValueError("codec_number needs codec, since the numbers differ by maker")
