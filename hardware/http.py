"""An HTTP server that runs inside the service: for the console, and for lines that use HTTP."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from voiceline.hardware.errors import LineError
from voiceline.hardware.settings import Address

STALL = 30
"""Seconds for which a request may stop coming."""

GRACE = 5
"""Seconds that requests get to finish when the server stops."""

ONE_WORD = "error"
"""All that a dialplan is told of an error. In Asterisk, a comparison with JSON comes out true."""


class HttpServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, listener: socket.socket, **options: Any) -> None:
        """Start serving. `options` are uvicorn's."""
        config = uvicorn.Config(
            app,
            http=_ImpatientHttp,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=GRACE,
            **options,
        )
        try:
            config.load()
        except OSError as error:
            listener.close()
            raise LineError(f"cannot load the certificate and key: {error}") from None
        super().__init__(config)
        self._serving = asyncio.create_task(self.serve([listener]))

    async def stop(self) -> None:
        self.should_exit = True
        await self._serving

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The service stops us, once its calls are over."""
        yield


def listen(address: Address) -> socket.socket:
    listener = socket.create_server(address, family=address.family)
    # Else each answer waits 40 ms for an acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _ImpatientHttp(H11Protocol):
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
