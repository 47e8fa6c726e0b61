"""The `[web]` and `[webhook]` tables. Either refuses to let anything cross a network in clear."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from msgspec import Meta

from voiceline.hardware.settings import Address, LineSettings, Section

DEFAULT_ADDRESS = "127.0.0.1:8427"
SHORTEST_SECRET = 16


class OidcSettings(Section, frozen=True, kw_only=True):
    """Described in docs/console.md."""

    issuer: str
    client_id: str
    client_secret: str
    scopes: tuple[str, ...] = ()
    role_claim: str = "roles"
    admin: str = "admin"
    agent: str = "agent"

    def __post_init__(self) -> None:
        _checked_url(self.issuer)
        if "" in (self.admin, self.agent) or self.admin == self.agent:
            raise ValueError("admin and agent need different values of the claim, neither empty")


class WebSettings(LineSettings, frozen=True):
    """Described in docs/console.md."""

    listen: str | None = None
    url: str | None = None
    certificate: str | None = None
    private_key: str | None = None
    proxies: tuple[str, ...] = ()
    sign_in_hours: Annotated[int, Meta(gt=0, le=24 * 365)] = 12
    requests_per_minute: Annotated[int, Meta(gt=0)] = 30_000
    oidc: OidcSettings | None = None

    def __post_init__(self) -> None:
        host = self.address.host
        for proxy in self.proxies:
            ip_network(proxy)
        if self.url and _checked_url(self.url).path.strip("/"):
            raise ValueError(f"the console's url cannot have a path, as {self.url} does")
        if self.private_key and not self.certificate:
            raise ValueError("a private_key needs its certificate")
        beyond = [name for name in (host, self.hostname) if not is_loopback(name)]
        if beyond and not (self.certificate or self.proxies):
            raise ValueError(
                f"{beyond[0]} is beyond loopback, so the web needs TLS: under [web] in"
                " config.toml, set certificate and private_key, or list the proxies that give it"
            )
        if not self.url and (self.proxies or host in ("0.0.0.0", "::")):
            raise ValueError("under [web] in config.toml, set url to the address that people use")

    @property
    def address(self) -> Address:
        return Address.parse(DEFAULT_ADDRESS if self.listen is None else self.listen)

    @property
    def origin(self) -> str:
        """Where browsers find the console."""
        scheme = "https" if self.certificate else "http"
        return (self.url or f"{scheme}://{self.address}").rstrip("/").lower()

    @property
    def hostname(self) -> str:
        return urlsplit(self.origin).hostname or ""

    def link(self, secret: str, origin: str | None = None) -> str:
        return f"{origin or self.origin}/sign-in?key={secret}"


class WebhookSettings(Section, frozen=True):
    """Described in docs/api.md."""

    url: str = ""
    secret: str = ""
    alerts_url: str = ""

    def __post_init__(self) -> None:
        for url in filter(None, (self.url, self.alerts_url)):
            _checked_url(url)
        if not (self.url or self.alerts_url):
            raise ValueError("the webhook needs a url, an alerts_url or both")
        if len(self.secret) < SHORTEST_SECRET:
            raise ValueError(f"the webhook's secret needs at least {SHORTEST_SECRET} characters")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _checked_url(url: str) -> SplitResult:
    parts = urlsplit(url)
    schemes = ("http", "https") if is_loopback(parts.hostname or "") else ("https",)
    if not parts.hostname or parts.port == 0 or parts.scheme not in schemes:
        raise ValueError("a url must begin with https:// and a host, or with http:// on loopback")
    return parts
