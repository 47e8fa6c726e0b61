import re
from ipaddress import ip_address

from voiceline.hardware.settings import Address, LineSettings

_DESTINATION = r"\+\d{4,15}|sips?:[!-~]+|https://[!-~]+"


class TwilioSettings(LineSettings, frozen=True):
    """Described in docs/lines.md."""

    listen: str | None = None
    url: str = ""
    auth_token: str = ""
    transfer_to: str | None = None
    help_to: str | None = None

    def __post_init__(self) -> None:
        for name, destination in ("transfer_to", self.transfer_to), ("help_to", self.help_to):
            if destination is not None and not re.fullmatch(_DESTINATION, destination):
                raise ValueError(
                    f"{name} must be a number such as +15550100, a sip: address or a URL"
                )
        if self.listen is None:
            return
        host = Address.parse(self.listen).host
        if host != "localhost" and not ip_address(host).is_loopback:
            raise ValueError(
                "Twilio's listen address must be on loopback, behind a proxy that gives TLS"
            )
        if not re.fullmatch(r"https://[\w.-]+(/[\w./-]*)?", self.url):
            raise ValueError("under [twilio], set url to the https:// address that Twilio calls")
        if not self.auth_token:
            raise ValueError("under [twilio], set auth_token, by which its requests are checked")

    def __repr__(self) -> str:
        return f"TwilioSettings(listen={self.listen!r}, ...)"  # never the token
