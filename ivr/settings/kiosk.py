from typing import Annotated

from msgspec import Meta

from voiceline.hardware.soundcard.settings import SoundcardSettings
from voiceline.ivr.outcome import Decision


class KioskSettings(SoundcardSettings, frozen=True):
    """Described in docs/kiosk.md."""

    title: str | None = None
    command: tuple[str, ...] = ()
    command_on: tuple[Decision, ...] = ("accept",)
    command_seconds: Annotated[float, Meta(gt=0, le=3600)] = 10
