"""What the network lines share: one 20 ms tick, and silence for the audio that does not come."""

import asyncio
import logging
from abc import abstractmethod

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.tones import KEYS
from voiceline.hardware.events import HungUp, Key
from voiceline.hardware.line import Connection, Event, Receiver

log = logging.getLogger(__name__)

PERIOD = FRAME / RATE

CATCH_UP = 5
"""The most frames sent at once after a stall. More would overflow the far end's jitter buffer."""

QUIET_FRAMES = 25
"""A gap this long is no longer jitter, but a peer that sends nothing in silence."""

MOST_EARLY = 100
"""Frames. Audio that comes in a batch lasts its length, up to this, before a gap begins."""

MOST_KEYS = 200
"""In one call. An enrolment with every retry takes fewer."""


class Ticker:
    """One timer for all of a line's calls. Its deadlines are absolute, so delays never add up."""

    def __init__(self) -> None:
        self.connections: list[NetworkConnection] = []
        self._task: asyncio.Task[None] | None = None

    def add(self, connection: "NetworkConnection") -> None:
        self.connections.append(connection)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())

    def remove(self, connection: "NetworkConnection") -> None:
        if connection in self.connections:
            self.connections.remove(connection)

    async def _run(self) -> None:
        now = asyncio.get_running_loop().time
        due = now()
        while self.connections:
            frames = 1 + int((now() - due) / PERIOD)
            due += frames * PERIOD
            for connection in list(self.connections):
                connection.tick(min(frames, CATCH_UP))
            await asyncio.sleep(due - now())


class NetworkConnection(Connection):
    def __init__(
        self, ticker: Ticker, line: str, call_id: str | None = None, caller_id: str | None = None
    ) -> None:
        super().__init__(line, call_id, caller_id)
        self.gone = False
        self.ticker = ticker
        self._gap = 0  # frames since the audio that came ran out; negative until it has
        self._filled = 0  # how many of them have been delivered as silence
        self._keys = 0
        self._listener: tuple[Receiver, asyncio.Future[None]] | None = None
        ticker.add(self)

    async def receive_until(self, enough: Receiver) -> None:
        """Straight from the tick, since waking the call costs more than hearing a frame."""
        while self.backlog:
            if enough(await self.receive()):
                return
        self._listener = enough, (done := asyncio.get_running_loop().create_future())
        try:
            await done
        finally:
            self._listener = None

    def deliver(self, event: Event) -> None:
        if not self._listener or self._listener[1].done():
            return super().deliver(event)
        enough, done = self._listener
        try:
            if enough(event):
                done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    def tick(self, frames: int) -> None:
        if self.gone:
            return
        self._gap += frames
        try:
            self.exchange(frames)
        except Exception:
            log.exception("the line of call %s failed", self.call_id)
            self.disconnect("fault")
        if self._gap >= QUIET_FRAMES:
            self.deliver(np.zeros((self._gap - self._filled) * FRAME, np.float32))
            self._filled = self._gap

    @abstractmethod
    def exchange(self, frames: int) -> None:
        """Pass on what has come in, and send the frames that are due, without waiting."""

    def deliver_audio(self, samples: Samples, missing: int = 0) -> None:
        """`missing` is how many frames the peer says that it left out before these samples."""
        if missing > self._filled:
            self.deliver(np.zeros(min(missing - self._filled, MOST_EARLY) * FRAME, np.float32))
        if len(samples):
            self._gap = max(min(self._gap, 0) - len(samples) // FRAME, -MOST_EARLY)
            self._filled = 0
            self.deliver(samples)

    def deliver_key(self, key: str) -> None:
        """Anything but the sixteen keys, such as a hook flash, is passed over."""
        self._keys += 1
        if self._keys > MOST_KEYS:
            self.disconnect("garbled")
        elif len(key) == 1 and key.upper() in KEYS:
            self.deliver(Key(key.upper()))

    def disconnect(self, reason: str = "hung_up") -> None:
        if not self.gone:
            self.gone = True
            self.deliver(HungUp(reason))
