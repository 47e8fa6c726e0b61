"""A call on a line: plays, listens and keeps time."""

import asyncio
import logging
from collections.abc import Callable, Mapping

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.tones import END_TONE, START_TONE
from voiceline.hardware.events import HungUp, Key, Played
from voiceline.hardware.line import Connection, Receiver
from voiceline.hardware.line import Event as LineEvent
from voiceline.hardware.routes import Route, Transfer
from voiceline.ivr.calls.driver import Driver, OnAccept
from voiceline.ivr.calls.listener import Listener
from voiceline.ivr.calls.recording import KeptTake, as_wav
from voiceline.ivr.dialogue.messages import (
    Ask,
    AwaitKey,
    Event,
    Left,
    Record,
)
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.prompts.catalogue import Prompts
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)

LONGEST_CALL = 360
"""Seconds, of audio or of the wall clock."""

STALL = 5.0
"""Seconds of the wall clock that a line may go without delivering anything."""

Watcher = Callable[["Call"], None]


class Call(Driver):
    """Watchers see it after every step, and once more when it has `ended`."""

    def __init__(
        self,
        connection: Connection,
        backend: DialogueBackend,
        prompts: Prompts,
        watch: Watcher,
        on_accept: OnAccept | None = None,
    ) -> None:
        home, settings = backend.home, backend.home.settings
        attempt = Attempt.begin(
            home, connection.line, connection.call_id, caller_id=connection.caller_id
        )
        self.languages = connection.languages or settings.languages
        super().__init__(backend, attempt, on_accept)
        self.connection = connection
        self.routes = frozenset(connection.routes)
        self.caption = ""
        """What is being said at this step."""

        self.takes: list[KeptTake] = []
        self.ended = False
        self._prompts, self._watch = prompts, watch
        self._listener = Listener(duplex=connection.duplex)
        self._playing = 0  # pieces of audio that have not yet gone out
        self._deaf_for = 0.0  # seconds for which a half-duplex line may rightly deliver nothing
        self._received = 0
        self._listening = False
        self._left: Left | None = None

    @property
    def heard(self) -> int:
        """Samples received, which are the call's clock."""
        return self._listener.now

    @property
    def words(self) -> Mapping[str, str]:
        """For the caller's screen, in their language."""
        return self._prompts.languages[self.dialogue.language].screen

    async def run(self, wait: float = 0) -> Verdict:
        """`wait` is how many seconds to let it ring first."""
        watchdog = asyncio.create_task(self._guard())
        try:
            await asyncio.sleep(wait)
            await self.connection.answer()
            await self.converse()
            await self._finish_prompt()
        except Exception:
            log.exception("call %s failed", self.verdict.call)
            await self.close(Reason.FAULT)
        finally:
            watchdog.cancel()
            await self._hang_up()
        return self.verdict

    def say(self) -> None:
        step = self.dialogue.step
        samples, self.caption = self._prompts.say(step.say, self.dialogue.language)
        self._watch(self)
        if isinstance(step.then, Ask):
            if len(step.then.samples):
                self.takes.append(
                    KeptTake(self._listener.take_began, step.then.samples, step.then.digits)
                )
            self._listener.note_end_tone(END_TONE)
            self._play(END_TONE)
        elif isinstance(step.then, Record) or len(samples):
            if isinstance(step.then, Record):
                samples = np.concatenate([samples, START_TONE])
            self._listener.note_prompt(samples)
            self._play(samples)

    async def listen(self, request: AwaitKey | Record) -> Event:
        """Wait for an event that the dialogue heeds. Whatever the caller does stops the prompt."""
        listener, outcome, may_interrupt = self._listener, None, True
        phrase = self._prompts.phrase_seconds(self.dialogue.language)
        listener.expect(request, self.dialogue.heeds, phrase)

        def enough(event: LineEvent) -> bool:
            nonlocal outcome
            self._note(event)
            outcome = listener.event() or self._left
            return bool(outcome or (may_interrupt and listener.is_interrupted))

        outcome = listener.event() or self._left
        while not outcome:
            await self._receive_until(enough)
            if not outcome:
                may_interrupt = False
                self._hush()
        self._hush()
        return outcome

    async def transfer(self, route: Route) -> Transfer | None:
        await self._finish_prompt()
        return None if self._left else await self.connection.transfer(route)

    def recording(self) -> bytes | None:
        home = self._backend.home
        is_kept = home.settings.record_calls and not home.is_rehearsal
        return as_wav(self.verdict, self.takes) if is_kept else None

    def _play(self, samples: Samples) -> None:
        if not self._left:
            self._playing += 1
            if not self.connection.duplex:
                self._deaf_for += len(samples) / RATE
            self.connection.play(samples, self.caption)

    def _hush(self) -> None:
        if self._playing and not self._left:
            self._listener.note_hush()
            self.connection.hush()

    async def _finish_prompt(self) -> None:
        def enough(event: LineEvent) -> bool:
            self._note(event)
            return bool(self._left or not self._playing)

        if self._playing and not self._left:
            await self._receive_until(enough)

    async def _receive_until(self, enough: Receiver) -> None:
        self._listening = True
        await self.connection.receive_until(enough)
        self._listening = False

    def _note(self, event: LineEvent) -> None:
        self._received += 1
        if isinstance(event, np.ndarray):
            self._listener.hear(event)
            if self.heard > LONGEST_CALL * RATE:
                self._left = Left(Reason.TOO_LONG)
            return
        match event:
            case Key(key):
                self._listener.hear_key(key)
            case Played():
                self._playing -= 1
                if not self._playing:
                    self._deaf_for = 0
                    self._listener.note_quiet()
            case HungUp(reason):
                self._left = Left(Reason(reason))

    async def _guard(self) -> None:
        """End a call whose line has stopped delivering, or delivers too slowly ever to finish."""
        starved, received = 0, self._received
        for _ in range(LONGEST_CALL):
            await asyncio.sleep(1)
            starved = starved + 1 if self._listening and received == self._received else 0
            received = self._received
            if starved >= STALL + self._deaf_for:
                break
        self.connection.deliver(HungUp(Reason.STALLED))

    async def _hang_up(self) -> None:
        try:
            await self.connection.hang_up()
        except Exception:
            log.exception("call %s did not hang up cleanly", self.verdict.call)
        finally:
            self.ended = True
            self._watch(self)
