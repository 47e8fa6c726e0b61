"""What is remembered of a call from one of Twilio's requests to the next.

A signature holds no time, so a request can be repeated. Therefore each request leads to at most one
stream, a stream needs a ticket that works once, and a route is given once.
"""

import secrets
import time
from dataclasses import dataclass

from voiceline.hardware.routes import Route

TICKET_LIFE = 30
"""Seconds."""


@dataclass(slots=True)
class CallState:
    caller: str | None = None
    route: Route | None = Route.HELP
    """Where the caller goes if the stream ends now. Only a transfer can make it an accept."""

    spent: tuple[str, ...] = ()
    """The signatures of the requests that have been given a stream."""

    _asked: tuple[str, ...] = ()
    _ticket: str = ""
    _expires: float = 0

    def ticket_for(self, signature: str) -> str:
        """A retry gets the same ticket, since Twilio may act on either answer."""
        self._ticket = self._ticket or secrets.token_urlsafe()
        self._expires = time.monotonic() + TICKET_LIFE
        self._asked = tuple({*self._asked, signature})
        return self._ticket

    def admit(self, ticket: str) -> bool:
        """Use the ticket up, if it is right and fresh."""
        fresh = self._ticket and time.monotonic() < self._expires
        if not (fresh and secrets.compare_digest(self._ticket.encode(), ticket.encode())):
            return False
        self.spent += self._asked
        self._ticket, self._asked, self.route = "", (), Route.HELP
        return True

    def void_ticket(self) -> None:
        self._ticket = ""

    def take_route(self) -> Route | None:
        self.void_ticket()
        route, self.route = self.route, Route.HELP
        return route
