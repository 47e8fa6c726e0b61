"""Twilio as a line. It asks what to do with a call, and asks again as each stream or dial ends."""

import asyncio
import logging
import time
from collections import OrderedDict
from contextlib import suppress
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
from voiceline.hardware.http import STALL, HttpServer, listen
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.network import Ticker
from voiceline.hardware.routes import destinations
from voiceline.hardware.settings import Address
from voiceline.hardware.twilio import twiml
from voiceline.hardware.twilio.calls import CallState
from voiceline.hardware.twilio.connection import TwilioConnection
from voiceline.hardware.twilio.messages import Message, decode
from voiceline.hardware.twilio.settings import TwilioSettings
from voiceline.hardware.twilio.stream import Stream

log = logging.getLogger(__name__)

MAX_BYTES = 64 << 10
"""In a request's body, or in one message."""

START_WAIT = 10  # seconds
REMEMBERED_CALLS = 100_000
SIGNATURE = "x-twilio-signature"

LINGER = 3
"""Seconds for which a line that is closing waits to be asked where its last callers go."""


class TwilioLine(Line):
    name = "twilio"

    def __init__(self, settings: TwilioSettings) -> None:
        self._settings, self._url = settings, settings.url.rstrip("/")
        self._routes = destinations(settings.transfer_to, settings.help_to)
        self._calls: OrderedDict[str, CallState] = OrderedDict()
        self._ticker = Ticker()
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
            Path("/answered", self._note_answer, methods=["POST"]),
            Path("/dialled", self._after_dial, methods=["POST"]),
        ]
        self._server = HttpServer(Starlette(routes=paths), listener, ws_max_size=MAX_BYTES)
        self.name, self.status = f"twilio {self.address}", "ready"

    async def close(self) -> None:
        await asyncio.sleep(self._last_stream + LINGER - time.monotonic())
        await self._server.stop()
        self.status = "closed"

    async def _answer(self, request: Request) -> Response:
        """A retry and a `<Redirect>` both come with the `CallSid` that the call had before."""
        fields, signature = await self._signed_fields(request), request.headers[SIGNATURE]
        state = self._calls.setdefault(sid := fields["CallSid"], CallState(fields.get("From")))
        if len(self._calls) > REMEMBERED_CALLS:
            self._calls.popitem(last=False)
        if signature in state.spent or self._live(sid):
            raise _refusal(409, f"call {sid} has been taken before")
        return _xml(twiml.connect(self._url, state.ticket_for(signature)))

    async def _route(self, request: Request) -> Response:
        """A stream may end for any reason, so without word of another route it leads to help."""
        fields = await self._signed_fields(request)
        route = self._calls.get(sid := fields["CallSid"], CallState()).take_route()
        has_left = fields.get("CallStatus") == "completed"
        if connection := self._live(sid):
            connection.note_stream_over()
            if has_left:
                connection.disconnect()
        if route and route in self._routes and not has_left:
            return _xml(twiml.send_on(self._url, self._routes[route], fields))
        return _xml(twiml.hang_up())

    async def _note_answer(self, request: Request) -> Response:
        await self._signed_fields(request)  # which are those of the call to the destination
        if connection := self._away(request.query_params.get("call", "")):
            connection.note_dialled(answered=True)
        return Response(status_code=204)

    async def _after_dial(self, request: Request) -> Response:
        """If nobody answered, bring the caller back to their dialogue, to divert or apologise."""
        fields = await self._signed_fields(request)
        sid, status = fields["CallSid"], fields.get("DialCallStatus")
        answered = status in ("answered", "completed")
        if not answered:
            log.warning("call %s was not passed on: %s", sid, status)
        if connection := self._away(sid):
            connection.note_dialled(answered=answered)
            if not answered and fields.get("CallStatus") != "completed" and sid in self._calls:
                ticket = self._calls[sid].ticket_for(request.headers[SIGNATURE])
                return _xml(twiml.connect(self._url, ticket))
            connection.disconnect()
        return _xml(twiml.hang_up(apologise=not answered))

    async def _carry(self, socket: WebSocket) -> None:
        signature, url = socket.headers.get(SIGNATURE, ""), twiml.stream_url(self._url)
        # Twilio may sign either.
        if not any(self._validator.validate(url + end, {}, signature) for end in ("", "/")):
            log.warning("refused a stream: its signature is wrong; check url and auth_token")
            return await socket.close()
        await socket.accept()
        if not (started := await self._started(socket)):
            return await _close(socket)
        connection, stream = started
        speaker, reason = asyncio.create_task(_speak(socket, stream)), "hung_up"
        try:
            while connection.hear(await _next_message(socket)):
                pass
        except WebSocketDisconnect:
            reason = "line_lost"  # a caller who hangs up is announced by `stop`
        except msgspec.MsgspecError:
            reason = "garbled"
        finally:
            if connection.stream is stream:
                connection.disconnect(reason)
            speaker.cancel()
            self._last_stream = time.monotonic()
            await _close(socket)

    async def _started(self, socket: WebSocket) -> tuple[TwilioConnection, Stream] | None:
        """If the stream brings a good ticket, join it to its call, which rings unless it has."""
        try:
            async with asyncio.timeout(START_WAIT):
                while not (start := (message := await _next_message(socket)).start):
                    pass
        except (TimeoutError, WebSocketDisconnect, msgspec.MsgspecError) as error:
            log.warning("refused a stream that did not start: %r", error)
            return None
        state = self._calls.get(sid := start.call_sid)
        if not (state and state.admit(start.custom_parameters.get("ticket", ""))):
            log.warning("refused a stream: its ticket is wrong, used or too old")
            return None
        if not (connection := self._away(sid)):
            connection = TwilioConnection(self._ticker, sid, state, self._routes)
            connection.languages = self._settings.languages
            self._ring(connection)
        connection.attach(stream := Stream(message.stream_sid))
        return connection, stream

    def _live(self, sid: str) -> TwilioConnection | None:
        found = next((each for each in self._ticker.connections[::-1] if each.call_id == sid), None)
        return found if isinstance(found, TwilioConnection) and not found.gone else None

    def _away(self, sid: str) -> TwilioConnection | None:
        connection = self._live(sid)
        return connection if connection and not connection.stream else None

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
        if not self._validator.validate(url, fields, request.headers.get(SIGNATURE, "")):
            raise _refusal(403, "its signature is wrong; check url and auth_token")
        if not fields.get("CallSid"):
            raise _refusal(400, "it names no call")
        return fields


def _xml(document: str) -> Response:
    return Response(document, media_type="text/xml")


def _refusal(status: int, cause: str) -> HTTPException:
    log.warning("refused a request for Twilio's line: %s", cause)
    return HTTPException(status)


async def _next_message(socket: WebSocket) -> Message:
    received = await socket.receive()
    if received["type"] != "websocket.receive":
        raise WebSocketDisconnect
    return decode(received.get("text") or "")


async def _speak(socket: WebSocket, stream: Stream) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # the stream has gone
        async for message in stream.messages():
            await socket.send_text(message)
    await _close(socket)


async def _close(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close()
