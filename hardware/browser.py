"""A telephone in a web page, at the far end of a WebSocket.

The page sends binary messages of 16-bit little-endian samples at its own rate, with its keys among
them as tones, and the text `played` as each piece that it was sent ends or is dropped. With
`bye` it hangs up, but still learns how the call ended. It is sent each piece as a binary message
that holds a WAV file, and all else as JSON. When there is nothing to send it gets a pulse, since a
page cannot see a WebSocket's own pings.
"""

import asyncio
import io
import json
from collections.abc import AsyncIterator

import soxr

from voiceline.dsp.audio import RATE, Samples, from_pcm16
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import END_TONE
from voiceline.hardware.events import HungUp, Played
from voiceline.hardware.line import Connection

MIN_RATE, MAX_RATE = RATE, 384_000
SHORTEST, LONGEST = 0.01, 0.25
"""Seconds of audio in one message."""

MAX_MESSAGE = int(2 * MAX_RATE * LONGEST)
MAX_BACKLOG = 1000

PULSE = json.dumps({"pulse": True})
PULSE_EVERY = 1
"""Seconds."""


class BrowserConnection(Connection):
    def __init__(self, line: str, caller_id: str | None, rate: int) -> None:
        super().__init__(line, caller_id=caller_id)
        self._rate = rate
        self._resampler = soxr.ResampleStream(rate, RATE, 1, quality="MQ")
        self._outbox: asyncio.Queue[Samples | str | None] = asyncio.Queue()
        self._unplayed = 0

    def hear(self, message: bytes | str) -> bool:
        """Take a message from the page. One that makes no sense ends the call, and gives False."""
        if message == "played" and self._unplayed:
            self._unplayed -= 1
            self.deliver(Played())
        elif message == "bye" and self.backlog < MAX_BACKLOG:
            self.deliver(HungUp())
        elif isinstance(message, bytes) and self._is_audio(message) and self.backlog < MAX_BACKLOG:
            if len(samples := self._resampler.resample_chunk(from_pcm16(message))):
                self.deliver(samples)
        else:
            self.deliver(HungUp("garbled"))
            return False
        return True

    async def messages(self) -> AsyncIterator[bytes | str]:
        """What to send to the page, until the call is over."""
        while (item := await self._next()) is not None:
            if isinstance(item, str):
                yield item
                continue
            wav = io.BytesIO()
            write_audio(wav, item)
            self._unplayed += 1
            yield wav.getvalue()
            # As on any line, nothing overtakes the tone that hides how long the judging took.
            await asyncio.sleep(len(END_TONE) / RATE)

    def tell(self, **news: object) -> None:
        self._outbox.put_nowait(json.dumps(news))

    def play(self, samples: Samples, caption: str) -> None:
        if caption:
            self.tell(caption=caption)
        self._outbox.put_nowait(samples)

    def hush(self) -> None:
        self.tell(hush=True)

    async def hang_up(self) -> None:
        self._outbox.put_nowait(None)

    async def _next(self) -> Samples | str | None:
        try:
            async with asyncio.timeout(PULSE_EVERY):
                return await self._outbox.get()
        except TimeoutError:
            return PULSE

    def _is_audio(self, message: bytes) -> bool:
        return len(message) % 2 == 0 and SHORTEST <= len(message) / 2 / self._rate <= LONGEST
