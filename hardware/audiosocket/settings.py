from ipaddress import IPv6Address, ip_address, ip_network

from hardware.settings import Address, Section


class AudioSocketSettings(Section, frozen=True):
    """Described in docs/voip.md."""

    listen: str | None = None
    peers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.listen is not None:
            Address.parse(self.listen)
        for peer in self.peers:
            ip_network(peer)

    def admits(self, host: str) -> bool:
        """Whether calls are taken from this address: it is loopback, or among the `peers`."""
        address = ip_address(host)
        mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
        forms = [address, mapped or address]
        listed = any(form in ip_network(peer) for form in forms for peer in self.peers)
        return listed or forms[-1].is_loopback
