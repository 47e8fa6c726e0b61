import re

from voiceline.hardware.settings import Address, LineSettings


class SipSettings(LineSettings, frozen=True):
    """Described in docs/lines.md."""

    listen: str | None = None
    rtp_ports: tuple[int, int] = (20000, 21999)
    registrar: str | None = None
    proxy: str | None = None
    user: str = "voiceline"
    auth_user: str | None = None
    password: str = ""
    transfer_to: str | None = None
    help_to: str | None = None

    def __post_init__(self) -> None:
        if self.listen is not None:
            Address.parse(self.listen)
        if not 1024 <= self.rtp_ports[0] < self.rtp_ports[1] <= 65535:
            raise ValueError("rtp_ports must be a first and a last port, from 1024 to 65535")
        for name, address in ("transfer_to", self.transfer_to), ("help_to", self.help_to):
            if address is not None and not re.fullmatch(r"sip:[!-~]+", address):
                raise ValueError(f"{name} must be an address such as sip:agents@pbx.example")

    def __repr__(self) -> str:
        return f"SipSettings(listen={self.listen!r}, ...)"  # never the password
