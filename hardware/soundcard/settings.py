from hardware.settings import Section


class SoundcardSettings(Section, frozen=True):
    device: str | None = None
