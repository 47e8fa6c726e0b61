"""Runs the dialogue between its back end and a caller, who may be on a line or in a recording."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace

from voiceline.hardware.routes import Route, Transfer
from voiceline.ivr.dialogue.machine import Dialogue
from voiceline.ivr.dialogue.messages import (
    Ask,
    AwaitKey,
    Cue,
    End,
    Event,
    Left,
    Record,
    Reply,
    SendOn,
)
from voiceline.ivr.dialogue.table import Plan, State
from voiceline.ivr.errors import FaultError
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)

_GONE = Transfer.DONE, Transfer.HANDED_OVER, Transfer.DIVERTED

OnAccept = Callable[[Verdict], Awaitable[Reason | None]]
"""Acts on an accept before the caller is told, as by opening a door. Gives why it did not."""


class Driver(ABC):
    routes: frozenset[Route] = frozenset()
    """Those by which the caller can be sent on."""

    languages: tuple[str, ...] = Plan().languages
    """With more than one, the caller chooses from a menu."""

    def __init__(
        self, backend: DialogueBackend, attempt: Attempt, on_accept: OnAccept | None = None
    ) -> None:
        self.dialogue = Dialogue(Plan(languages=self.languages), backend.circumstances.draw_digits)
        self.event: Event | None = None
        """What led to the dialogue's present step."""

        self._backend, self._on_accept = backend, on_accept
        self.attempt = replace(attempt, awaits_command=on_accept is not None)

    @property
    def verdict(self) -> Verdict:
        """As it stands; it is final once `settled`."""
        return self.attempt.verdict

    @property
    def settled(self) -> bool:
        return self.attempt.settled

    @abstractmethod
    def say(self) -> None:
        """Start to give the caller the dialogue's present step."""

    @abstractmethod
    async def listen(self, request: AwaitKey | Record) -> Event:
        """The next thing that the caller does."""

    async def transfer(self, route: Route) -> Transfer | None:
        """After the prompt, send the caller on by one of the `routes`. None if they have left."""
        return None

    def recording(self) -> bytes | None:
        """The call as a WAV file, if it is to be kept."""
        return None

    async def converse(self) -> None:
        """From the greeting until the verdict has been logged and its prompt begun."""
        try:
            plan = await asyncio.to_thread(self._backend.plan, self.languages)
        except FaultError as error:
            log.error("call %s: %s", self.verdict.call, error)
            plan = None
        dialogue = self.dialogue = Dialogue(
            (plan or Plan(languages=self.languages))._replace(routes=self.routes),
            self._backend.circumstances.draw_digits,
        )
        if plan is None:
            dialogue.handle(Reply(Cue.FAULT))
        closed = False
        while True:
            request = dialogue.step.then
            if isinstance(request, SendOn | End) and not closed:
                await self.close(request.reason)
                closed = True
            self.say()
            match request:
                case End():
                    return
                case Ask():
                    self.event = await self._ask(request)
                case SendOn(route):
                    self.event = await self._send_on(route)
                case _:
                    self.event = await self.listen(request)
            dialogue.handle(self.event)
            if isinstance(request, AwaitKey):
                attempt = self.attempt.with_verdict(kind=dialogue.kind)
                self.attempt = attempt.in_language(dialogue.language)
            if dialogue.customer != self.attempt.customer:
                self.attempt = self.attempt.with_keyed_id(dialogue.customer)
                if dialogue.state is State.PHRASE and (
                    reply := await asyncio.to_thread(self._backend.screen, self.attempt)
                ):
                    dialogue.handle(reply)

    async def close(self, reason: Reason) -> None:
        recording = self.recording()
        if self.settled and not recording:
            return  # without queueing for a thread, since the caller is waiting for the verdict
        try:
            self.attempt = await asyncio.to_thread(
                self._backend.close, self.attempt, reason, recording
            )
        except FaultError as error:
            log.error("call %s could not be logged: %s", self.verdict.call, error)
            if not self.settled:
                fault = {"decision": "incomplete", "reason": Reason.FAULT.value}
                self.attempt = self.attempt.with_verdict(**fault)

    async def _ask(self, ask: Ask) -> Reply:
        self.attempt, reply = await asyncio.to_thread(self._backend.answer, self.attempt, ask)
        if reply.cue is Cue.ACCEPT and self._on_accept:
            failure = await self._on_accept(self.verdict)
            return Reply(Cue.FAILED, failure) if failure else reply
        return reply

    async def _send_on(self, route: Route) -> Reply | Left:
        transfer = await self.transfer(route)
        if transfer is Transfer.FAILED and route is Route.ACCEPTED and Route.HELP in self.routes:
            transfer = Transfer.DIVERTED if await self.transfer(Route.HELP) in _GONE else transfer
        if transfer is None:
            return Left()
        try:
            self.attempt = await asyncio.to_thread(
                self._backend.note_transfer, self.attempt, transfer.value
            )
        except FaultError as error:
            log.error("the transfer of call %s could not be logged: %s", self.verdict.call, error)
        return Reply(Cue.PROCEED if transfer in _GONE else Cue.FAILED)
