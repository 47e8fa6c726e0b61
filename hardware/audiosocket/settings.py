from ipaddress import IPv6Address, ip_network

from voiceline.hardware.routes import Route
from voiceline.hardware.settings import Address, LineSettings

LOOPBACK = "127.0.0.0/8", "::1"


class AudioSocketSettings(LineSettings, frozen=True):
    """Described in docs/asterisk.md."""

    listen: str | None = None
    peers: tuple[str, ...] = ()
    routes: tuple[Route, ...] = ()

    def __post_init__(self) -> None:
        if self.listen is not None:
            Address.parse(self.listen)
        for peer in self.peers:
            ip_network(peer)

    def admits(self, host: str) -> bool:
        """Whether calls are taken from this address: it is loopback, or among the `peers`."""
        address = IPv6Address(host if ":" in host else f"::ffff:{host}")
        forms = address, address.ipv4_mapped or address
        return any(form in ip_network(peer) for form in forms for peer in LOOPBACK + self.peers)
