"""The limits on how much may be sent, and how often."""

import math
import time
from collections import Counter

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive

MAX_UPLOAD = 64 << 20
MAX_FORM = 64 << 10
"""Bytes in any body but an upload's."""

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


def bounded(request: HTTPConnection, receive: Receive, limit: int) -> Receive:
    """Refuse a body that is too large: unread if it says so, else as it passes the limit."""
    too_large = HTTPException(413, f"the request is larger than the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return counting
