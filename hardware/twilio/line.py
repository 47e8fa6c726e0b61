"""Twilio as a line. It asks what to do with a call, opens a stream, and asks again when that ends.

Each request is signed, but a signature holds no time and can be repeated. So a call is taken once,
its stream needs a ticket that works once, and its route is given once.
"""

import asyncio
import logging
import secrets
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

import msgspec
from starlette.applications import Starlette
from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route as Path
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from voiceline.hardware.errors import LineError
from voiceline.hardware.events import HungUp
from voiceline.hardware.http import STALL, HttpServer, listen
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.routes import Route, destinations
from voiceline.hardware.settings import Address
from voiceline.hardware.twilio.connection import TwilioConnection
from voiceline.hardware.twilio.messages import Message, decode
from voiceline.hardware.twilio.settings import TwilioSettings

log = logging.getLogger(__name__)

MAX_BYTES = 64 << 10
"""In a request's body, or in one message."""

TICKET_LIFE, START_WAIT = 30, 10  # seconds
REMEMBERED_CALLS = 100_000

LINGER = 3
"""Seconds for which a line that is closing waits to be asked where its last callers go."""


@dataclass
class _AnsweredCall:
    connection: TwilioConnection
    ticket: str = field(default_factory=secrets.token_urlsafe)
    began: float = field(default_factory=time.monotonic)

    def admits(self, ticket: str) -> bool:
        fresh = bool(self.ticket) and time.monotonic() - self.began < TICKET_LIFE
        return fresh and secrets.compare_digest(self.ticket.encode(), ticket.encode())


class TwilioLine(Line):
    name = "twilio"

    def __init__(self, settings: TwilioSettings) -> None:
        self._settings, self._url = settings, settings.url.rstrip("/")
        self._routes = destinations(settings.transfer_to, settings.help_to)
        self._calls: OrderedDict[str, _AnsweredCall | Route | None] = OrderedDict()
        """Once a stream has ended only its route is kept, since Twilio may never ask for it."""

        self._last_stream = -float(LINGER)

    async def open(self, ring: Ring) -> None:
        try:
            from twilio.request_validator import RequestValidator
        except ImportError:
            raise LineError("Twilio needs its library: install the extra `twilio`") from None
        self._validator, self._ring = RequestValidator(self._settings.auth_token), ring
        address = Address.parse(self._settings.listen or "")
        try:
            listener = listen(address)
        except OSError as error:
            raise LineError(f"cannot listen for Twilio at {address}: {error.strerror}") from None
        self.address = Address(address.host, listener.getsockname()[1])
        paths = [
            Path("/voice", self._answer, methods=["POST"]),
            WebSocketRoute("/stream", self._carry),
            Path("/ended", self._route, methods=["POST"]),
        ]
        self._server = HttpServer(Starlette(routes=paths), listener, ws_max_size=MAX_BYTES)
        self.name, self.status = f"twilio {self.address}", "ready"

    async def close(self) -> None:
        await asyncio.sleep(self._last_stream + LINGER - time.monotonic())
        await self._server.stop()
        self.status = "closed"

    async def _answer(self, request: Request) -> Response:
        from twilio.twiml.voice_response import VoiceResponse

        fields = await self._signed_fields(request)
        if (sid := fields["CallSid"]) in self._calls:
            raise _refusal(409, f"call {sid} has been taken before")
        call = self._calls[sid] = _AnsweredCall(
            TwilioConnection(sid, fields.get("From"), self._routes)
        )
        if len(self._calls) > REMEMBERED_CALLS:
            self._calls.popitem(last=False)
        twiml = VoiceResponse()
        stream = twiml.connect(action=f"{self._url}/ended").stream(url=self._stream_url)
        stream.parameter(name="ticket", value=call.ticket)
        return Response(str(twiml), media_type="text/xml")

    async def _route(self, request: Request) -> Response:
        """A stream may end for any reason, so without word of another route it leads to help."""
        from twilio.twiml.voice_response import VoiceResponse

        sid = (await self._signed_fields(request))["CallSid"]
        route = self._calls.get(sid, Route.HELP)
        if sid in self._calls:
            self._calls[sid] = Route.HELP
        if isinstance(route, _AnsweredCall):
            connection, route = route.connection, route.connection.route
            connection.deliver(HungUp())
        twiml = VoiceResponse()
        destination = (self._routes.get(route, "") if route else "").replace("{call}", sid)
        if destination.startswith("https:"):
            twiml.redirect(destination)
        elif destination.startswith("sip"):
            twiml.dial().sip(destination)
        elif destination:
            twiml.dial(destination)
        else:
            twiml.hangup()
        return Response(str(twiml), media_type="text/xml")

    async def _carry(self, socket: WebSocket) -> None:
        signature = socket.headers.get("x-twilio-signature", "")
        urls = self._stream_url, f"{self._stream_url}/"  # Twilio may sign either
        if not any(self._validator.validate(url, {}, signature) for url in urls):
            log.warning("refused a stream: its signature is wrong; check url and auth_token")
            return await socket.close()
        await socket.accept()
        if not (connection := await self._started(socket)):
            return await _close(socket)
        connection.languages = self._settings.languages
        self._ring(connection)
        speaker, reason = asyncio.create_task(_speak(socket, connection)), "hung_up"
        try:
            while connection.hear(await _next_message(socket)):
                pass
        except WebSocketDisconnect:
            reason = "line_lost"  # a caller who hangs up is announced by `stop`
        except msgspec.MsgspecError:
            reason = "garbled"
        finally:
            connection.deliver(HungUp(reason))
            if isinstance(self._calls.get(connection.call_id), _AnsweredCall):
                self._calls[connection.call_id] = connection.route
            speaker.cancel()
            self._last_stream = time.monotonic()
            await _close(socket)

    async def _started(self, socket: WebSocket) -> TwilioConnection | None:
        """The call whose ticket the stream brings, if that is unused and still good."""
        try:
            async with asyncio.timeout(START_WAIT):
                while not (start := (message := await _next_message(socket)).start):
                    pass
        except (TimeoutError, WebSocketDisconnect, msgspec.MsgspecError) as error:
            log.warning("refused a stream that did not start: %r", error)
            return None
        call, given = self._calls.get(start.call_sid), start.custom_parameters.get("ticket", "")
        if not (isinstance(call, _AnsweredCall) and call.admits(given)):
            log.warning("refused a stream: its ticket is wrong, used or too old")
            return None
        call.ticket, call.connection.stream_sid = "", message.stream_sid
        return call.connection

    async def _signed_fields(self, request: Request) -> ImmutableMultiDict[str, str]:
        length = request.headers.get("content-length", "")
        if not (length.isdigit() and int(length) <= MAX_BYTES):
            raise _refusal(413, "its body is too large, or of no stated length")
        try:
            body = await asyncio.wait_for(request.body(), STALL)
        except (TimeoutError, ClientDisconnect):
            raise _refusal(408, "its body did not arrive") from None
        pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        fields = ImmutableMultiDict(pairs)
        # From the settings, since a proxy changes the address and anyone can send a Host.
        query = request.scope["query_string"].decode(errors="replace")
        url = self._url + request.scope["path"] + (f"?{query}" if query else "")
        if not self._validator.validate(url, fields, request.headers.get("x-twilio-signature", "")):
            raise _refusal(403, "its signature is wrong; check url and auth_token")
        if not fields.get("CallSid"):
            raise _refusal(400, "it names no call")
        return fields

    @property
    def _stream_url(self) -> str:
        return f"wss{self._url.removeprefix('https')}/stream"


def _refusal(status: int, cause: str) -> HTTPException:
    log.warning("refused a request for Twilio's line: %s", cause)
    return HTTPException(status)


async def _next_message(socket: WebSocket) -> Message:
    received = await socket.receive()
    if received["type"] != "websocket.receive":
        raise WebSocketDisconnect
    return decode(received.get("text") or "")


async def _speak(socket: WebSocket, connection: TwilioConnection) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # the stream has gone
        async for message in connection.messages():
            await socket.send_text(message)
    await _close(socket)


async def _close(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close()
