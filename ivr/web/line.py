"""The web server. It is one more line, so it opens and closes with the others."""

import asyncio
import math
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from voiceline.hardware.browser import MAX_MESSAGE, BrowserConnection
from voiceline.hardware.errors import LineError
from voiceline.hardware.http import HttpServer, listen
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.settings import Address
from voiceline.ivr.calls.call import Call
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.ivr.settings.web import WebSettings
from voiceline.ivr.web.app import build
from voiceline.ivr.web.site import Site
from voiceline.store.calls import Verdict

LINGER = 2
"""Seconds after the last call for which a stopping service can still be asked for its verdict."""


class WebLine(Line):
    name = "web"

    def __init__(self, service: Service, report: Callable[[Verdict], None]) -> None:
        self.settings = service.home.settings.web
        self._service = service
        self._report = report
        self._last_call = -math.inf

    async def open(self, ring: Ring) -> None:
        listener = _listen(self.settings)
        address = Address(self.settings.address.host, listener.getsockname()[1])
        self.settings = changed(self.settings, listen=str(address))
        self._site = Site(self._service, self.settings, self._report)
        settings, folder = self.settings, self._service.home.path
        self._server = HttpServer(
            build(self._site),
            listener,
            ws_max_size=MAX_MESSAGE,
            forwarded_allow_ips=list(settings.proxies),
            ssl_certfile=settings.certificate and folder / settings.certificate,
            ssl_keyfile=settings.private_key and folder / settings.private_key,
        )
        self._service.watchers.append(self._watch)
        with suppress(OSError):  # with PostgreSQL the home may be read-only
            self._service.home.address_file.write_text(settings.origin)
        self.name, self.status = f"web {self.settings.origin}", "ready"

    async def close(self) -> None:
        await asyncio.sleep(self._last_call + LINGER - time.monotonic())
        await self._server.stop()
        self._service.watchers.remove(self._watch)
        with suppress(OSError):
            file = self._service.home.address_file
            if file.read_text() == self.settings.origin:  # and not a later node's
                file.unlink()
        self.status = "closed"

    def _watch(self, call: Call) -> None:
        if call.ended:
            self._site.metrics.count_verdict(call.verdict)
            if call.verdict.serial is None:
                self._site.unlogged.append(call.verdict)
            if not isinstance(call.connection, BrowserConnection):
                self._last_call = time.monotonic()


def _listen(settings: WebSettings) -> socket.socket:
    """Where no address was asked for and the usual port is taken, any other will do."""
    address = settings.address
    try:
        return listen(address)
    except OSError as error:
        if not (settings.listen or settings.url):
            return _listen(changed(settings, listen=f"{address.host}:0"))
        raise LineError(f"cannot serve the web at {address}: {error.strerror}") from None
