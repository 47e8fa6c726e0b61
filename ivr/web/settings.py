from hardware.settings import Address, Section


class WebSettings(Section, frozen=True):
    listen: str | None = None

    def __post_init__(self) -> None:
        if self.listen is not None:
            Address.parse(self.listen)


class WebhookSettings(Section, frozen=True):
    url: str
    secret: str
