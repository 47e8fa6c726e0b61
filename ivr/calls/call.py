"""A call on a line: plays, listens and keeps time."""

import asyncio
import logging
import math
from collections.abc import Callable, Mapping

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.tones import END_TONE, START_TONE
from voiceline.dsp.takes.recorder import Recorder
from voiceline.hardware.events import HangUp, Key, Played
from voiceline.hardware.line import Connection, Listener
from voiceline.hardware.line import Event as LineEvent
from voiceline.hardware.routes import Route, Transfer
from voiceline.ivr.calls.driver import Driver, OnAccept
from voiceline.ivr.calls.keypad import Keypad
from voiceline.ivr.calls.recording import CallRecording, Mark
from voiceline.ivr.dialogue.messages import (
    Ask,
    AwaitKey,
    Event,
    Left,
    Pressed,
    Record,
    Spoke,
    TimedOut,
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

        self.heard = 0
        """Samples received, which are the call's clock."""

        self.marks: list[Mark] = []
        self.ended = False
        self._prompts, self._watch = prompts, watch
        self._keypad = Keypad()
        self._recording = CallRecording() if settings.record_calls else None
        self._playing = 0  # pieces of audio that have not yet gone out
        self._deaf_for = 0.0  # seconds for which a half-duplex line may rightly deliver nothing
        self._received = 0
        self._listening = False
        self._left: Left | None = None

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
        if isinstance(step.then, Record):
            samples = np.concatenate([samples, START_TONE])
        elif isinstance(step.then, Ask):
            samples = END_TONE  # it outlasts the judging, so no caller can time that
        if len(samples) and not self._left:
            self._playing += 1
            if not self.connection.duplex:
                self._deaf_for += len(samples) / RATE
            self.connection.play(samples, self.caption)

    async def listen(self, request: AwaitKey | Record) -> Event:
        """Wait for an event that the dialogue heeds. Waiting starts when the prompt ends."""
        recorder = Recorder() if isinstance(request, Record) else None
        outcome: Event | None = None
        waited, patience = 0, request.seconds * RATE if isinstance(request, AwaitKey) else math.inf

        def enough(event: LineEvent) -> bool:
            nonlocal waited, outcome
            if (samples := self._note(event)) is not None and not self._playing:
                waited += len(samples)
                if recorder and (take := recorder.feed(samples)) is not None:
                    self.marks.append(Mark(self.heard - waited, self.heard, self.dialogue.digits))
                    outcome = Spoke(take)
                elif waited >= patience and not self._keypad.keys:
                    outcome = TimedOut()
            return bool(outcome or self._keypad.keys or self._left)

        while not outcome:
            while self._keypad.keys:
                if self.dialogue.heeds(pressed := Pressed(self._keypad.keys.popleft())):
                    self.connection.hush()
                    return pressed
            if self._left:
                return self._left
            await self._receive_until(enough)
        return outcome

    async def transfer(self, route: Route) -> Transfer | None:
        await self._finish_prompt()
        return None if self._left else await self.connection.transfer(route)

    def recording(self) -> bytes | None:
        recording, self._recording = self._recording, None
        return recording.as_wav(self.verdict, self.marks) if recording else None

    async def _finish_prompt(self) -> None:
        def enough(event: LineEvent) -> bool:
            self._note(event)
            return bool(self._left or not self._playing)

        if self._playing and not self._left:
            await self._receive_until(enough)

    async def _receive_until(self, enough: Listener) -> None:
        self._listening = True
        await self.connection.receive_until(enough)
        self._listening = False

    def _note(self, event: LineEvent) -> Samples | None:
        """Take one event from the line, and give it back if it is audio."""
        self._received += 1
        if isinstance(event, np.ndarray):
            self.heard += len(event)
            self._keypad.hear(event)
            if self._recording:
                self._recording.add(event)
            if self.heard > LONGEST_CALL * RATE:
                self._left = Left(Reason.TOO_LONG)
            return event
        match event:
            case Key(key):
                self._keypad.report(key)
            case Played():
                self._playing -= 1
                if not self._playing:
                    self._deaf_for = 0
            case HangUp(reason):
                self._left = Left(Reason(reason))
        return None

    async def _guard(self) -> None:
        """End a call whose line has stopped delivering, or delivers too slowly ever to finish."""
        starved, received = 0, self._received
        for _ in range(LONGEST_CALL):
            await asyncio.sleep(1)
            starved = starved + 1 if self._listening and received == self._received else 0
            received = self._received
            if starved >= STALL + self._deaf_for:
                break
        self.connection.deliver(HangUp(Reason.STALLED))

    async def _hang_up(self) -> None:
        try:
            await self.connection.hang_up()
        except Exception:
            log.exception("call %s did not hang up cleanly", self.verdict.call)
        finally:
            self.ended = True
            self._watch(self)
