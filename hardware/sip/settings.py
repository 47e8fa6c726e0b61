from hardware.settings import Address, Section


class SipSettings(Section, frozen=True):
    listen: str | None = None

    def __post_init__(self) -> None:
        if self.listen is not None:
            Address.parse(self.listen)
