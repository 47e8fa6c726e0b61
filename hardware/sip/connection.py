"""One SIP call. The stack has its own threads, which send and receive the packets."""

import asyncio
import logging
import re
from collections.abc import Mapping
from contextlib import suppress

from baresip import (
    AudioNotActive,
    AudioRestarted,
    BaresipError,
    Call,
    Event,
    StackEvent,
    TransferFailed,
)

from voiceline.dsp.audio import FRAME, from_pcm16, silence, to_pcm16
from voiceline.hardware.network import CATCH_UP, PERIOD, Ticker
from voiceline.hardware.paced import PacedConnection
from voiceline.hardware.routes import Route, Transfer
from voiceline.hardware.sip.info import KeyQueue, UnsureKeyError

log = logging.getLogger(__name__)

LEAD = 3 * PERIOD
"""Seconds by which prompts are kept ahead of the stack, so that a late tick leaves no gap."""

MOST_BYTES = 8000
"""Read in one tick."""

ACK_WAIT, TRANSFER_WAIT = 10.0, 30.0

UNCONFIRMED = None, 503
"""Statuses of a transfer. Asterisk gives these for a caller who arrives and is played nothing."""


class SipConnection(PacedConnection):
    def __init__(self, ticker: Ticker, call: Call, routes: Mapping[Route, str]) -> None:
        number = re.match(r"\w+:([\w+.%*-]{1,64})", call.peer or "", re.ASCII)
        super().__init__(ticker, "sip", caller_id=number[1] if number else None)
        self.sip_call_id = call.call_id
        self.keys = KeyQueue()
        self._call = call
        self._closed = False
        self.routes = routes
        call.on(self._handle_event)

    async def answer(self) -> None:
        try:
            # The account has no video codec. Declining video here too would cost a re-INVITE.
            await self._call.answer(video=True)
            await self._call.wait_established(ACK_WAIT)
        except BaresipError:
            self.disconnect("stalled")

    async def refuse(self) -> None:
        self.ticker.remove(self)
        with suppress(BaresipError):
            await self._call.reject()

    async def transfer(self, route: Route) -> Transfer:
        """By REFER. `{call}` in the destination becomes the call's ID."""
        await self._let_prompt_end()
        try:
            target = self.routes[route].replace("{call}", self.call_id)
            await self._call.transfer(target, timeout=TRANSFER_WAIT)
        except BaresipError as error:
            if isinstance(error, TransferFailed) and error.status in UNCONFIRMED:
                cause = error.reason or error
                log.info("the transfer of call %s was not confirmed: %s", self.call_id, cause)
                return Transfer.UNCONFIRMED
            log.warning("call %s was not passed on: %s", self.call_id, error)
            return Transfer.FAILED
        return Transfer.DONE

    async def hang_up(self) -> None:
        self.ticker.remove(self)
        try:
            await self._let_prompt_end()
        finally:
            with suppress(BaresipError):
                await self._call.hangup()

    async def _let_prompt_end(self) -> None:
        """The last of it is still in the stack's buffer when it counts as played."""
        if not self.gone:
            await asyncio.sleep(LEAD + CATCH_UP * PERIOD)

    def _handle_event(self, event: StackEvent) -> None:
        # A key counts from its start, since the packets that end it may all be lost.
        if event.event is Event.CALL_DTMF_START:
            self.keys.add_report(event.text or "")
        elif event.event is Event.CALL_CLOSED:
            self._closed = True
            if not self.keys:
                self.disconnect()

    def _pass_keys(self) -> None:
        try:
            for key in self.keys.tick():
                self.deliver_key(key)
        except UnsureKeyError:
            log.warning("dropped call %s: its keys by INFO and by RTP disagree", self.call_id)
            self.disconnect("garbled")
        if self._closed and not self.keys:
            self.disconnect()

    def exchange(self, frames: int) -> None:
        self._pass_keys()
        if self._closed:
            return
        audio = self._call.audio
        # Taken whatever the state of the media, so that a call on hold still runs out.
        due = self.playout.take(frames * FRAME).tobytes() if self.playout else b""
        with suppress(AudioNotActive, AudioRestarted):
            self.deliver_audio(from_pcm16(audio.read(MOST_BYTES)))
            if due:
                audio.write(due if audio.info().tx_buffered else to_pcm16(silence(LEAD)) + due)
