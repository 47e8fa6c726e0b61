"""One media stream. Twilio paces the playback, and returns a mark as each piece ends."""

import asyncio
from collections.abc import AsyncIterator
from itertools import count

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.twilio.messages import Media, Message, Name, encode


class Stream:
    def __init__(self, sid: str) -> None:
        self._sid, self._codec = sid, codec_named("mu-law")
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._marks, self._names = set[str](), count(1)
        self._position = 0  # samples since the stream began

    def decode(self, media: Media) -> tuple[Samples, int]:
        """A chunk's audio, and how many whole frames its timestamp shows to be missing first."""
        samples = self._codec.decode(media.payload)
        missing = max(0, media.timestamp * RATE // 1000 - self._position) // FRAME
        self._position += missing * FRAME + len(samples)
        return samples, missing

    def take_mark(self, name: str) -> bool:
        """Whether it is one that was sent, and has not come back before."""
        is_awaited = name in self._marks
        self._marks.discard(name)
        return is_awaited

    def play(self, samples: Samples) -> None:
        for start in range(0, len(samples), RATE):
            self._send("media", media=Media(self._codec.encode(samples[start : start + RATE])))
        self._marks.add(name := str(next(self._names)))
        self._send("mark", mark=Name(name))

    def hush(self) -> None:
        """The marks of what is dropped still come back."""
        if self._marks:
            self._send("clear")

    def end(self) -> None:
        self._outbox.put_nowait(None)

    async def messages(self) -> AsyncIterator[str]:
        """What to send to Twilio, until the end."""
        while message := await self._outbox.get():
            yield encode(message)

    def _send(self, event: str, media: Media | None = None, mark: Name | None = None) -> None:
        self._outbox.put_nowait(Message(event, self._sid, media=media, mark=mark))
