from typing import Annotated

from msgspec import Meta

from voiceline.hardware.settings import LineSettings


class SoundcardSettings(LineSettings, frozen=True):
    """Described in docs/analogue.md."""

    device: str | None = None
    output: str | None = None
    rate: Annotated[int, Meta(ge=8000, le=384_000)] | None = None
    silence_seconds: Annotated[float, Meta(ge=1, le=360)] = 15
