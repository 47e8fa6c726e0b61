"""One call on a modem, which cannot listen while it plays.

The modem turns from playing to recording only when the call has nothing queued and is waiting to
hear. So the end tone and the verdict go out as one playback however long the judging takes, and
recording begins the moment that the start tone ends.
"""

import asyncio
import logging

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.dsp.signalling.progress import ProgressTones
from voiceline.hardware.events import HungUp, Key, Played
from voiceline.hardware.line import Connection, Event
from voiceline.hardware.modem.handset import Handset
from voiceline.hardware.modem.port import NO_CALL, Port, now
from voiceline.hardware.modem.wire import Heard, Signal
from voiceline.hardware.playout import Playout
from voiceline.hardware.routes import Route, Transfer

log = logging.getLogger(__name__)

CHUNK = 2 * FRAME
ANSWER_REVERSAL = 2.0  # seconds in which a reversal of polarity only marks our own answer
BUSY_WAIT = 4.0  # seconds to listen for a busy tone after dialling
AUDIBLE = 0.01  # standard deviation
SILENCE = 10 * RATE
"""Samples that must bear out a modem's report of silence; some report every pause."""


class ModemConnection(Connection):
    duplex = False

    def __init__(self, line: str, caller_id: str | None, port: Port, handset: Handset) -> None:
        super().__init__(line, caller_id=caller_id)
        self._port, self._handset = port, handset
        self._playout = Playout(self._note_sent)
        self._sent = 0  # pieces whose `Played` waits for the modem to finish
        self._audio = bytearray()
        self._progress = ProgressTones()
        self._silent_for: int | None = None
        self._answered_at: float | None = None
        self._waiting = self._hushed = self._over = False
        self._transfer: tuple[str, asyncio.Future[Transfer]] | None = None
        self._released = asyncio.Event()

    async def answer(self) -> None:
        self._answered_at = now()
        self._port.wake()

    async def receive(self) -> Event:
        self._waiting = True
        self._port.wake()
        try:
            return await super().receive()
        finally:
            self._waiting = False

    def play(self, samples: Samples, caption: str) -> None:
        self._playout.add(np.trim_zeros(samples, "b"))  # a closing pause is better spent listening
        self._port.wake()

    def hush(self) -> None:
        self._playout.clear()
        self._hushed = bool(self._sent)
        self._port.wake()

    async def transfer(self, route: Route) -> Transfer:
        """By a hook flash and a number."""
        if self._released.is_set():
            return Transfer.FAILED
        self._transfer = self.routes[route], (result := asyncio.Future[Transfer]())
        self._port.wake()
        return await result

    async def hang_up(self) -> None:
        self._over = True
        self._port.wake()
        await self._released.wait()

    async def run(self) -> None:
        """Work the modem until the call hangs up."""
        await self._port.wait_for(lambda: self._over or self._answered_at is not None)
        if not self._over:
            self._port.listener = self._hear
            await self._handset.go_off_hook()
        while not self._over:
            if self._hushed or (self._sent and self._is_blocked()):
                await self._finish_playing()
            elif self._transfer:
                number, result = self._transfer
                result.set_result(await self._hand_over(number))
                self._transfer = None
            elif self._playout:
                await self._handset.play(self._playout.take(CHUNK))
            elif self._is_blocked():
                self._audio.clear()
                await self._handset.record()
            await self._port.wait_for(
                lambda: (
                    self._over
                    or self._hushed
                    or self._transfer
                    or self._playout
                    or self._is_blocked()
                )
            )

    def release(self) -> None:
        """The modem is on hook again, or out of reach: a call still running has lost its line."""
        self.deliver(HungUp("line_lost"))
        self._released.set()
        if self._transfer and not self._transfer[1].done():
            self._transfer[1].set_result(Transfer.FAILED)

    async def _hand_over(self, number: str) -> Transfer:
        """Hanging up then completes the transfer. If the number is busy, fetch the caller back."""
        refusals: list[Signal] = []

        def hear(heard: Heard) -> None:
            # Only the modem's own report counts: by its pitch, a ringing tone may pass for busy.
            if isinstance(heard, Signal) and heard.code in "bKd":
                refusals.append(heard)

        self._port.listener = hear
        try:
            if not await self._handset.flash():
                log.warning("%s: the modem cannot flash the hook", self.line)
                return Transfer.FAILED
            if await self._handset.dial(number):
                refusals.clear()  # until now, a dial tone was as it should be
                await self._handset.record()
                if not await self._port.wait_for(lambda: refusals, BUSY_WAIT):
                    return Transfer.HANDED_OVER
            log.warning("%s: %s is busy or could not be dialled", self.line, number)
            await self._handset.flash()
            return Transfer.FAILED
        finally:
            self._port.listener = self._hear

    def _is_blocked(self) -> bool:
        """Whether the call waits for something that will not come as things stand."""
        idle = self._waiting and not self.backlog and not self._playout
        return idle and (bool(self._sent) or not self._handset.recording)

    def _note_sent(self) -> None:
        self._sent += 1

    async def _finish_playing(self) -> None:
        at_once, self._hushed = self._hushed, False
        if self._handset.playing:
            await self._handset.stop(at_once=at_once)
        for _ in range(self._sent):
            self.deliver(Played())
        self._sent = 0

    def _hear(self, heard: Heard) -> None:
        match heard:
            case bytes():
                self._hear_audio(heard)
            case Key():
                self._silent_for = None
                self.deliver(heard)
            case Signal("b" | "K" | "d" | "i" | "l"):  # busy, dial tone, or a break in the loop
                self._notice_hang_up(heard)
            case Signal("L") if now() - (self._answered_at or 0) > ANSWER_REVERSAL:
                self._notice_hang_up(heard)
            case Signal("s" | "q"):
                self._silent_for = self._silent_for or 0
            case str() if heard in NO_CALL:
                self._notice_hang_up(heard)
            case _:
                log.debug("%s: passed over %r", self.line, heard)

    def _hear_audio(self, data: bytes) -> None:
        codec = self._handset.codec
        self._audio += data
        whole = len(self._audio) - len(self._audio) % (FRAME * codec.width)
        if not whole:
            return
        samples = codec.decode(self._audio[:whole])
        del self._audio[:whole]
        if self._silent_for is not None:
            self._silent_for = None if samples.std() > AUDIBLE else self._silent_for + len(samples)
        if self._progress.feed(samples):
            self._notice_hang_up("a busy or dial tone")
        elif (self._silent_for or 0) > SILENCE:
            self._notice_hang_up("silence")
        else:
            self.deliver(samples)

    def _notice_hang_up(self, sign: object) -> None:
        log.debug("%s: the caller has gone: %s", self.line, sign)
        self.deliver(HungUp())
