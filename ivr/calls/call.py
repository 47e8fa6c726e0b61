"""One dialogue on one connection: plays, listens and keeps time."""

import asyncio
import logging
from collections.abc import Callable

import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.tones import END_TONE, START_TONE
from voiceline.dsp.takes.recorder import Recorder
from voiceline.hardware.events import HangUp, Key, Played
from voiceline.hardware.line import Connection
from voiceline.ivr.calls.keypad import Keypad
from voiceline.ivr.calls.recording import Tape
from voiceline.ivr.dialogue import (
    AwaitKey,
    Dialogue,
    End,
    Event,
    Left,
    Pressed,
    Record,
    Spoke,
    TimedOut,
)
from voiceline.ivr.errors import FaultError
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.verifier import Verifier
from voiceline.prompts.catalogue import Prompts
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)

LONGEST_CALL = 360
"""Seconds, of audio or of the wall clock."""

STALL = 5.0
"""Seconds of the wall clock that a line may go without delivering anything."""

Watcher = Callable[["Call"], None]


class Call:
    """Watchers see it after every step, and once more when it has `ended`."""

    def __init__(
        self, connection: Connection, verifier: Verifier, prompts: Prompts, watch: Watcher
    ) -> None:
        self.connection = connection
        self.dialogue = Dialogue()
        self.event: Event | None = None
        """What led to the dialogue's present step."""

        self.caption = ""
        """What is being said at this step."""

        self.heard = 0
        """Samples received, which are the call's clock."""

        self.ended = False
        self._verifier, self._prompts, self._watch = verifier, prompts, watch
        self._attempt = Attempt.begin(
            verifier.home, connection.line, connection.call_id, caller_id=connection.caller_id
        )
        self._keypad = Keypad()
        self._tape = Tape() if verifier.home.settings.record_calls else None
        self._playing = 0  # pieces of audio that have not yet gone out
        self._deaf_for = 0.0  # seconds for which a half-duplex line may rightly deliver nothing
        self._received = 0
        self._listening = False
        self._left: Left | None = None

    @property
    def verdict(self) -> Verdict:
        """As it stands; it is final once the dialogue is done."""
        return self._attempt.verdict

    async def run(self) -> Verdict:
        watchdog = asyncio.create_task(self._guard())
        try:
            await self.connection.answer()
            await self._converse()
        except Exception:
            log.exception("call %s failed", self.verdict.call)
            await self._close("fault")
        finally:
            watchdog.cancel()
            await self._hang_up()
        return self.verdict

    async def _converse(self) -> None:
        dialogue = self.dialogue
        while not isinstance(request := dialogue.step.then, End):
            self._say(then=START_TONE if isinstance(request, Record) else None)
            if isinstance(request, AwaitKey | Record):
                self.event = await self._listen(request)
            else:
                self.event = await asyncio.to_thread(self._verifier.answer, self._attempt, request)
                dialogue.handle(self.event)
            self._attempt.revise(customer=dialogue.customer or None, kind=dialogue.kind)
        await self._close(request.reason)
        self._say()
        while self._playing and not self._left:
            await self._receive()

    async def _listen(self, request: AwaitKey | Record) -> Event:
        """Wait for an event that the dialogue acts on. Waiting starts when the prompt ends."""
        waited, recorder = 0, Recorder() if isinstance(request, Record) else None
        while True:
            while self._keypad.keys:
                if self.dialogue.handle(pressed := Pressed(self._keypad.keys.popleft())):
                    self.connection.hush()
                    return pressed
            event: Event | None = self._left
            if not event and (samples := await self._receive()) is not None and not self._playing:
                if recorder and self._tape and not waited:
                    self._tape.mark_take(self.heard - len(samples))
                waited += len(samples)
                if recorder and (take := recorder.feed(samples)) is not None:
                    # The tone outlasts the judging, so no caller can time it.
                    self._play(END_TONE, "")
                    event = Spoke(take)
                elif isinstance(request, AwaitKey) and waited >= request.seconds * RATE:
                    event = None if self._keypad.keys else TimedOut()
            if event:
                self.dialogue.handle(event)
                return event

    async def _receive(self) -> Samples | None:
        """Take one event from the line, and give it back if it is audio."""
        self._listening = True
        event = await self.connection.receive()
        self._listening = False
        self._received += 1
        if isinstance(event, np.ndarray):
            self.heard += len(event)
            self._keypad.hear(event)
            if self._tape:
                self._tape.add(event)
            if self.heard > LONGEST_CALL * RATE:
                self._left = Left("too_long")
            return event
        match event:
            case Key(key):
                self._keypad.report(key)
            case Played():
                self._playing -= 1
                if not self._playing:
                    self._deaf_for = 0
            case HangUp(reason):
                self._left = Left(reason)
        return None

    def _say(self, then: Samples | None = None) -> None:
        samples, self.caption = self._prompts.say(self.dialogue.step.say)
        self._watch(self)
        if then is not None:
            samples = np.concatenate([samples, then])
        if len(samples) and not self._left:
            self._play(samples, self.caption)

    def _play(self, samples: Samples, caption: str) -> None:
        self._playing += 1
        if not self.connection.duplex:
            self._deaf_for += len(samples) / RATE
        self.connection.play(samples, caption)

    async def _guard(self) -> None:
        """End a call whose line has stopped delivering, or delivers too slowly ever to finish."""
        starved, received = 0, self._received
        for _ in range(LONGEST_CALL):
            await asyncio.sleep(1)
            starved = starved + 1 if self._listening and received == self._received else 0
            received = self._received
            if starved >= STALL + self._deaf_for:
                break
        self.connection.deliver(HangUp("stalled"))

    async def _close(self, reason: str) -> None:
        tape, self._tape = self._tape, None
        recording = tape.as_wav(self.verdict) if tape else None
        if self._attempt.settled and not recording:
            return  # without queueing for a thread, since the caller is waiting for the verdict
        try:
            await asyncio.to_thread(self._verifier.close, self._attempt, reason, recording)
        except FaultError as error:
            log.error("call %s could not be logged: %s", self.verdict.call, error)
            if not self._attempt.settled:
                self._attempt.revise(decision="incomplete", reason="fault")

    async def _hang_up(self) -> None:
        try:
            await self.connection.hang_up(accepted=self.verdict.accepted)
        except Exception:
            log.exception("call %s did not hang up cleanly", self.verdict.call)
        finally:
            self.ended = True
            self._watch(self)
