"""One call. A transfer ends its stream, and if that fails the caller comes back on another."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from voiceline.dsp.audio import Samples
from voiceline.hardware.events import HungUp, Played
from voiceline.hardware.line import Event
from voiceline.hardware.network import NetworkConnection, Ticker
from voiceline.hardware.routes import Route, Transfer
from voiceline.hardware.twilio.calls import CallState
from voiceline.hardware.twilio.messages import Message
from voiceline.hardware.twilio.stream import Stream
from voiceline.hardware.twilio.twiml import RING_SECONDS, is_own_twiml

MAX_BACKLOG = 3000
"""Messages not yet heard: a minute of audio, which only a flood would reach."""

TRANSFER_WAIT = RING_SECONDS + 30
"""Seconds. Twilio may let it ring a little longer, and then has to bring the caller back."""


class TwilioConnection(NetworkConnection):
    def __init__(
        self, ticker: Ticker, sid: str, state: CallState, routes: Mapping[Route, str]
    ) -> None:
        super().__init__(ticker, "twilio", sid, state.caller)
        self.routes = routes
        self.stream: Stream | None = None
        """None while the caller is being transferred."""

        self._state = state
        self._is_leaving = False  # from the end of a stream until Twilio asks where to
        self._result, self._settled = Transfer.UNCONFIRMED, asyncio.Event()

    def attach(self, stream: Stream) -> None:
        self.stream = stream
        self._settled.set()

    def hear(self, message: Message) -> bool:
        """Take a message of the present stream, and give whether that goes on."""
        if not self.stream or message.event == "stop" or self.backlog > MAX_BACKLOG:
            return False
        if message.media and message.media.payload:
            self.deliver_audio(*self.stream.decode(message.media))
        elif message.dtmf:
            self.deliver_key(message.dtmf.digit)
        elif message.mark and self.stream.take_mark(message.mark.name):
            self.deliver(Played())
        return True

    def note_stream_over(self) -> None:
        """Twilio has asked where the caller goes. Unless we are sending them, they are lost."""
        if not self._is_leaving:
            self.disconnect()
        self._is_leaving = False

    def note_dialled(self, *, answered: bool) -> None:
        """After a failure, the transfer goes on waiting until the caller is back or gone."""
        self._result = Transfer.DONE if answered else Transfer.FAILED
        if answered:
            self.disconnect()

    def tick(self, frames: int) -> None:
        if self.stream:
            super().tick(frames)

    def exchange(self, frames: int) -> None:
        """The stream's own tasks move the audio."""

    def deliver(self, event: Event) -> None:
        if isinstance(event, HungUp):  # which the service sends too, to cut a call short
            self.gone = True
            self._settled.set()
        super().deliver(event)

    def play(self, samples: Samples, caption: str) -> None:
        if self.stream:
            self.stream.play(samples)

    def hush(self) -> None:
        if self.stream:
            self.stream.hush()

    async def transfer(self, route: Route) -> Transfer:
        if self.gone:
            return Transfer.FAILED
        self._state.route, self._is_leaving = route, True
        self._end_stream()
        if is_own_twiml(self.routes[route]):
            self.disconnect()
            return Transfer.HANDED_OVER
        self._result = Transfer.UNCONFIRMED
        self._settled.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._settled.wait(), TRANSFER_WAIT)
        if not self.stream:
            self._state.void_ticket()  # or a late stream would begin the dialogue again
            self.disconnect()
        return self._result

    async def refuse(self) -> None:
        self.ticker.remove(self)
        self._end_stream()

    async def hang_up(self) -> None:
        if not self.gone:  # so the caller has been told goodbye
            self._state.route = None
        await self.refuse()

    def _end_stream(self) -> None:
        if self.stream:
            self.stream.end()
        self.stream = None
