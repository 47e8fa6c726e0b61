"""The limits on how much may be sent, and how often."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive
from uvicorn.protocols.http.h11_impl import H11Protocol

from voiceline.ivr.web.refusals import ONE_WORD

MAX_UPLOAD = 64 << 20
MAX_FORM = 64 << 10
"""Bytes in any body but an upload's."""

MAX_HELD = 4 * MAX_UPLOAD
"""Bytes in all the uploads in progress."""

STALL = 30
"""Seconds for which a request may stop coming."""

STRANGERS_PER_MINUTE = 600
"""Requests from one address that bring no valid credential."""

# Voices must not reach the disk in clear, and by default an upload of over 1 MB would.
MultiPartParser.spool_max_size = MAX_UPLOAD


class RateLimit:
    """Counts afresh each minute, so it remembers nobody for longer."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._ends = -math.inf

    def count(self, who: str, allowed: int) -> None:
        if (now := time.monotonic()) >= self._ends:
            self._counts.clear()
            self._ends = now + 60
        self._counts[who] += 1
        if self._counts[who] > allowed:
            wait = {"Retry-After": str(math.ceil(self._ends - now))}
            raise HTTPException(429, f"the limit is {allowed} requests a minute", wait)


class ImpatientHttp(H11Protocol):
    """uvicorn would wait for ever for a request's headers, on descriptors that calls need."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._watchdog = self.loop.call_later(STALL, self._check, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        """A request that cannot be parsed may be a dialplan's."""
        super().send_400_response(ONE_WORD)

    def _check(self, answered: object) -> None:
        if self not in self.connections:  # it has become a WebSocket
            return
        if self.cycle is answered:
            self.transport.close()
        else:
            answered = self.cycle if self.cycle.response_complete else None
            self._watchdog = self.loop.call_later(STALL, self._check, answered)


class Bodies:
    """Keeps count of what the bodies of the requests in progress hold in memory."""

    def __init__(self) -> None:
        self._held = 0

    @contextmanager
    def bounded(self, request: HTTPConnection, receive: Receive, limit: int) -> Iterator[Receive]:
        """Refuse a body that is too large: unread if it says so, else as it passes the limit."""
        too_large = HTTPException(413, f"the request is larger than the limit of {limit:,} bytes")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        received, awaited = 0, request.scope.get("method") == "POST"

        async def counting() -> Message:
            nonlocal received, awaited
            try:
                async with asyncio.timeout(STALL if awaited else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"nothing came for {STALL} seconds") from None
            size, awaited = len(message.get("body", b"")), message.get("more_body", False)
            received += size
            self._held += size
            if received > limit:
                raise too_large
            if self._held > MAX_HELD and received > MAX_FORM:
                raise HTTPException(429, "too much is being uploaded at once", {"Retry-After": "1"})
            return message

        try:
            yield counting
        finally:
            self._held -= received
