"""Every request passes here first, before any of its body is read."""

import logging
import re
import time

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voiceline.ivr.admin.access import API_SCOPES, BROWSER_SCOPES, Access
from voiceline.ivr.settings.web import is_loopback
from voiceline.ivr.web import limits
from voiceline.ivr.web.refusals import API, refusal
from voiceline.ivr.web.site import Site
from voiceline.store.errors import StoreError
from voiceline.store.tokens import Token

log = logging.getLogger(__name__)

OPEN = r"(GET|HEAD) /(static/.+|openapi\.json)|(GET|POST) /sign-in|GET /sign-in/oidc(/back)?"
REACH = {
    "verdicts": r"GET /api/calls/[^/]+(/decision)?",
    "names": r"GET /api/calls/[^/]+/(name|who)",
    "verify": r"POST /api/customers/[^/]+/(challenge|verify)",
    "enrol": r"POST /api/customers/[^/]+/enrol",
    "metrics": r"GET /metrics",
    "admin": r".+",
    "kiosk": r"GET /kiosk|SOCKET /kiosk/line",
    "agent": (
        r"GET /(desk|customers(/[^/]+)?|calls(/\d+)?|alerts(/open|/\d+(/call)?)?|signed-in)"
        r"|POST /(customers/[^/]+/unlock|sign-out)|(GET|POST) /account"
    ),
}
"""The requests that each scope or, in the console, each role allows.

Tokens work only on the API, and cookies only elsewhere.
"""

UPLOADS = r"POST /api/customers/[^/]+/(enrol|verify)|POST (/api)?/import"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site
        self._rate = limits.RateLimit()
        self._bodies = limits.Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, began = HTTPConnection(scope), time.perf_counter()
        request.state.token = None

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
                self._record(request, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            # A load balancer asks by IP address and without TLS. The answer reveals nothing.
            if scope["path"] != "/healthz":
                self._check_source(request)
                await self._authorise(request)
            upload = re.fullmatch(UPLOADS, _asked(request))
            limit = limits.MAX_UPLOAD if upload else limits.MAX_FORM
            with self._bodies.bounded(request, _sender(request), receive, limit) as bounded:
                await self._app(scope, bounded, answer)
        except (HTTPException, StoreError) as error:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close"})
            else:
                await refusal(request, error)(scope, receive, answer)

    def _check_source(self, request: HTTPConnection) -> None:
        settings = self._site.settings
        secure = request.scope["scheme"] in ("https", "wss")
        if not (secure or is_loopback(_address(request))):
            raise HTTPException(403, "beyond loopback, a request must come over TLS")
        host = request.headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host).strip("[]")
        if not (is_loopback(name) or name == settings.hostname):
            raise HTTPException(400, "that Host is not this service's name: check url under [web]")
        origin = request.headers.get("origin")
        reads = request.scope.get("method") in ("GET", "HEAD")
        if origin is None and (reads or API.fullmatch(request.scope["path"])):
            return
        if origin not in (settings.origin, f"{'https' if secure else 'http'}://{host}"):
            raise HTTPException(403, "the request's Origin is missing, or is another site")

    async def _authorise(self, request: HTTPConnection) -> None:
        for_api = API.fullmatch(request.scope["path"])
        request.state.token = token = await self._identify(request, bool(for_api))
        allowed = self._site.settings.requests_per_minute if token else limits.STRANGERS_PER_MINUTE
        self._rate.count(_sender(request), allowed)
        if not re.fullmatch(OPEN, _asked(request)):
            if not token:
                wanted = "this needs a valid token, as `Authorization: Bearer TOKEN`"
                raise HTTPException(401, wanted, {"WWW-Authenticate": "Bearer"})
            if token.scope == "console":
                if not may(token.role, _asked(request)):
                    raise HTTPException(403, "only an admin can do that, and you are an agent")
            elif not may(token.scope, _asked(request)):
                can = (API_SCOPES | BROWSER_SCOPES)[token.scope]
                raise HTTPException(403, f"the scope {token.scope} can only {can}")
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise HTTPException(400, "the address holds a character that is not text")

    async def _identify(self, request: HTTPConnection, for_api: bool) -> Token | None:
        if for_api:
            kind, _, secret = request.headers.get("authorization", "").partition(" ")
            secret = secret.strip() if kind.lower() == "bearer" else ""
        else:
            secret = request.cookies.get(self._site.cookie, "")
        token = await run_in_threadpool(Access(self._site.home).find, secret) if secret else None
        scopes = API_SCOPES if for_api else BROWSER_SCOPES
        return token if token and token.scope in scopes else None

    def _record(self, request: HTTPConnection, status: int, seconds: float) -> None:
        """Record only the route's pattern, since the URL may hold an ID or a sign-in key."""
        route = getattr(request.scope.get("route"), "path", "other")
        self._site.metrics.count_request(route, status)
        fields = {
            "method": request.scope["method"],
            "route": route,
            "status": status,
            "ms": round(seconds * 1000),
            "client": _address(request),
            "who": request.state.token and request.state.token.name,
        }
        notable = route.startswith("/api") or (status >= 400 and status != 429)
        log.log(logging.INFO if notable else logging.DEBUG, "request", extra={"fields": fields})


def may(scope: str, request: str) -> bool:
    """`request` is a method and a path."""
    return bool(re.fullmatch(REACH[scope], request, re.DOTALL))


def _asked(request: HTTPConnection) -> str:
    return f"{request.scope.get('method', 'SOCKET')} {request.scope['path']}"


def _sender(request: HTTPConnection) -> str:
    """The token or address that the limits are counted against."""
    token: Token | None = request.state.token
    return token.id if token else _address(request)


def _address(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""
