"""The dependencies that routes share."""

from collections import Counter, deque
from collections.abc import Callable
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends
from starlette.requests import HTTPConnection

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.admin.calls import Calls
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.admin.groups import Groups
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings.web import WebSettings
from voiceline.ivr.web.checkup import Checkup
from voiceline.ivr.web.limits import RateLimit, Workers
from voiceline.ivr.web.metrics import Metrics
from voiceline.ivr.web.oidc import Provider
from voiceline.store.calls import Verdict
from voiceline.store.tokens import Token

MOST_UNLOGGED = 10_000


class Site:
    """The web's view of a running service."""

    def __init__(
        self, service: Service, settings: WebSettings, report: Callable[[Verdict], None]
    ) -> None:
        """`report` is told the verdicts on uploads, which no watcher of calls sees."""
        self.service = service
        self.home = service.home
        self.settings = settings
        self.report = report
        self.metrics = Metrics(service)
        self.checkup = Checkup(service.home)
        self.upload_workers = Workers()
        self.sign_in_tries = RateLimit()
        self.provider = Provider(settings.oidc, settings.origin) if settings.oidc else None
        self.calls_by_token: Counter[str] = Counter()
        self.unlogged: deque[Verdict] = deque(maxlen=MOST_UNLOGGED)
        """The latest calls that ended while the store could not be written to."""

        # Browsers share cookies between the ports of a host.
        self.cookie = f"voiceline{urlsplit(settings.origin).port or ''}"
        self.return_cookie = f"{self.cookie}-return"
        """Holds the page that a browser wanted when it was sent to sign in."""


async def _site(request: HTTPConnection) -> Site:
    site: Site = request.app.state.site
    return site


async def _token(request: HTTPConnection) -> Token:
    token: Token = request.state.token
    return token


TheSite = Annotated[Site, Depends(_site)]
TheToken = Annotated[Token, Depends(_token)]


async def _customers(site: TheSite, token: TheToken) -> Customers:
    return Customers(site.home, actor_of(token))


async def _calls(site: TheSite, token: TheToken) -> Calls:
    return Calls(site.home, actor_of(token))


async def _groups(site: TheSite, token: TheToken) -> Groups:
    return Groups(site.home, actor_of(token))


TheGroups = Annotated[Groups, Depends(_groups)]
TheCustomers = Annotated[Customers, Depends(_customers)]
TheCalls = Annotated[Calls, Depends(_calls)]
