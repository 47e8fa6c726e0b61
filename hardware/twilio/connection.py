"""One call's media stream. Twilio paces the playback, and returns a mark as each piece ends."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from itertools import count

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.tones import KEYS
from voiceline.hardware.events import HungUp, Key, Played
from voiceline.hardware.line import Connection
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.routes import Route, Transfer
from voiceline.hardware.twilio.messages import Message, Name, Payload, encode

MAX_BACKLOG = 3000
"""Messages not yet heard: a minute of audio, which only a flood would reach."""


class TwilioConnection(Connection):
    def __init__(self, call_sid: str, caller_id: str | None, routes: Mapping[Route, str]) -> None:
        super().__init__("twilio", call_sid, caller_id)
        self.routes = routes
        self.stream_sid = ""
        self.route: Route | None = Route.HELP
        """Where the caller goes if the stream ends now. Only `transfer` can make it an accept."""

        self._codec = codec_named("mu-law")
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._marks, self._names = set[str](), count(1)
        self._said_goodbye = True

    def hear(self, message: Message) -> bool:
        """Take a message from Twilio, and give whether the stream goes on."""
        if message.event == "stop" or self.backlog > MAX_BACKLOG:
            return False
        if message.media and message.media.payload:
            self.deliver(self._codec.decode(message.media.payload))
        elif message.dtmf and message.dtmf.digit in set(KEYS):
            self.deliver(Key(message.dtmf.digit))
        elif message.mark and message.mark.name in self._marks:
            self._marks.remove(message.mark.name)
            self.deliver(Played())
        return True

    async def messages(self) -> AsyncIterator[str]:
        """What to send to Twilio, until the call is over."""
        while message := await self._outbox.get():
            message.stream_sid = self.stream_sid
            yield encode(message)

    def deliver(self, event: Samples | Key | Played | HungUp) -> None:
        self._said_goodbye &= not isinstance(event, HungUp)
        super().deliver(event)

    def play(self, samples: Samples, caption: str) -> None:
        for start in range(0, len(samples), RATE):
            audio = self._codec.encode(samples[start : start + RATE])
            self._outbox.put_nowait(Message("media", media=Payload(audio)))
        self._marks.add(name := str(next(self._names)))
        self._outbox.put_nowait(Message("mark", mark=Name(name)))

    def hush(self) -> None:
        """The marks of what is dropped still come back."""
        if self._marks:
            self._outbox.put_nowait(Message("clear"))

    async def transfer(self, route: Route) -> Transfer:
        self.route, self._said_goodbye = route, False
        return Transfer.HANDED_OVER

    async def refuse(self) -> None:
        self._outbox.put_nowait(None)

    async def hang_up(self) -> None:
        if self._said_goodbye:
            self.route = None
        self._outbox.put_nowait(None)
