from hardware.settings import Section


class KioskSettings(Section, frozen=True):
    device: str | None = None
