"""Answers calls on any mix of lines."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from voiceline.hardware.events import HungUp
from voiceline.hardware.line import Connection, Line
from voiceline.ivr.admin.doctor import factor_warnings
from voiceline.ivr.calls.call import Call, Watcher
from voiceline.ivr.calls.driver import OnAccept
from voiceline.ivr.calls.monitor import Monitor
from voiceline.ivr.errors import FaultError
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.ivr.verification.likeness import alert_to_shared_voice
from voiceline.ivr.verification.verifier import Verifier
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)

GRACE = 30
"""Seconds that calls get to finish when the service stops."""

PARTING = 3
"""Seconds more for those that are then cut off to be logged and hang up."""

MOST_REFUSALS = 64
"""Waiting to be logged. In a flood the rest go unlogged, so that the store is left to the calls."""


class Service:
    def __init__(self, home: Home, on_accept: OnAccept | None = None) -> None:
        self.home = home
        self.verifier = Verifier(home)
        self.backend = DialogueBackend(home)
        self.prompts = home.prompts()
        self.monitor = Monitor(home)
        self.lines: list[Line] = []
        self.calls: set[Call] = set()
        self.watchers: list[Watcher] = []
        self._tasks: set[asyncio.Task[object]] = set()
        self._on_accept = on_accept
        self._stopping = False
        self._refusals, self._refusal_turn = 0, asyncio.Lock()
        warm_up(home)

    @asynccontextmanager
    async def running(self, lines: Iterable[Line]) -> AsyncIterator[None]:
        """Answer these lines. On leaving, turn new callers away and let the others finish."""
        async with AsyncExitStack() as stack:
            for line in lines:
                await line.open(self.ring)
                stack.push_async_callback(line.close)
                self.lines.append(line)
                log.info("answering %s", line.name)
            stack.callback(asyncio.create_task(self.monitor.watch_lines(self.lines)).cancel)
            gc.freeze()  # or each full collection would hold up every call's audio
            stack.callback(gc.unfreeze)
            stack.push_async_callback(self._drain)
            for warning in factor_warnings(self.home):
                log.warning("%s", warning)
            log.info("ready for calls")
            yield

    def ring(self, connection: Connection) -> None:
        task = asyncio.create_task(self.answer(connection))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def answer(self, connection: Connection) -> Verdict:
        """Run one call to its end."""
        if self._stopping or len(self.calls) >= self.home.settings.max_calls:
            return await self._turn_away(connection)
        call = Call(connection, self.backend, self.prompts, self._show, self._on_accept)
        self.calls.add(call)
        try:
            verdict = await call.run(self.monitor.wait_for(connection.caller_id))
        finally:
            self.calls.discard(call)
        await self.monitor.observe(attempt := call.attempt)
        if verdict.decision == "enrolled":
            enrolment = attempt.customer, attempt.application, verdict
            await asyncio.to_thread(alert_to_shared_voice, self.home, *enrolment)
        return verdict

    async def _turn_away(self, connection: Connection) -> Verdict:
        """Logged first, so that a PBX which asks for this call's verdict finds no older one."""
        attempt = Attempt.begin(
            self.home, connection.line, connection.call_id, caller_id=connection.caller_id
        )
        reason = Reason.SHUT_DOWN if self._stopping else Reason.BUSY
        log.warning("turned away a call on %s", connection.line)
        if self._refusals < MOST_REFUSALS:
            self._refusals += 1
            with suppress(FaultError):
                async with self._refusal_turn:
                    attempt = await asyncio.to_thread(self.backend.close, attempt, reason)
            self._refusals -= 1
        await connection.refuse()
        return attempt.verdict

    def _show(self, call: Call) -> None:
        for watcher in self.watchers:
            try:
                watcher(call)
            except Exception:
                log.exception("a watcher of call %s failed", call.verdict.call)

    async def _drain(self) -> None:
        self._stopping = True
        if not self._tasks:
            return
        await asyncio.wait(self._tasks, timeout=GRACE)
        for call in self.calls:
            call.connection.deliver(HungUp(Reason.SHUT_DOWN))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._tasks, return_exceptions=True), PARTING)
