"""The operator's command, such as one that opens a door."""

import asyncio
import logging
import os
import shutil
import signal
from contextlib import suppress
from subprocess import DEVNULL

from voiceline.ivr.calls.driver import OnAccept
from voiceline.ivr.errors import InputError
from voiceline.ivr.outcome import Decision, Reason
from voiceline.ivr.settings.kiosk import KioskSettings
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)

REFUSAL = 77
"""The status by which a command refuses entry: EX_NOPERM, which no crash gives by accident."""

LAST_WORDS = 2
"""Seconds that a command which is past its time gets to lock the door again."""


class Command:
    def __init__(self, settings: KioskSettings) -> None:
        self._settings = settings
        self._running: set[asyncio.Task[None]] = set()

    def check(self) -> None:
        for program in self._settings.command[:1]:
            if not shutil.which(program):
                raise InputError(f"the kiosk's command {program!r} is not a program")

    @property
    def on_accept(self) -> OnAccept | None:
        """An accept waits for the command, and stands only if that works."""
        return self.run if self._runs_on("accept") else None

    def start(self, verdict: Verdict) -> None:
        """Run it in the background, if it is set to. Accepts go through `on_accept` instead."""
        if not verdict.accepted and self._runs_on(verdict.decision):
            self._launch(verdict)

    async def finish(self) -> None:
        await asyncio.gather(*self._running)

    async def run(self, verdict: Verdict) -> Reason | None:
        """None once it reports an open door or ends well, and otherwise the reason for the log."""
        return await asyncio.shield(self._launch(verdict))

    def _launch(self, verdict: Verdict) -> asyncio.Future[Reason | None]:
        """The command is watched to its end, which may be after its outcome is known."""
        loop, (ours, theirs) = asyncio.get_running_loop(), os.pipe()
        outcome: asyncio.Future[Reason | None] = loop.create_future()

        def settle(reason: Reason | None) -> None:
            if loop.remove_reader(ours):
                outcome.set_result(reason)

        async def watch() -> None:
            reason: Reason | None = Reason.COMMAND_FAILED
            try:
                reason = await self._execute(verdict, theirs)
            finally:
                settle(reason)
                os.close(ours)
                os.close(theirs)

        loop.add_reader(ours, settle, None)
        self._running.add(task := asyncio.create_task(watch()))
        task.add_done_callback(self._running.discard)
        return outcome

    async def _execute(self, verdict: Verdict, opened: int) -> Reason | None:
        data = {
            "customer": verdict.customer or "",
            "decision": verdict.decision,
            "call": verdict.call,
        }
        placeholders = {f"{{{name}}}": value for name, value in data.items()}
        data["opened"] = f"/dev/fd/{opened}"
        try:
            process = await asyncio.create_subprocess_exec(
                *(placeholders.get(word, word) for word in self._settings.command),
                env=os.environ | {f"VOICELINE_{name.upper()}": data[name] for name in data},
                stdin=DEVNULL,
                stdout=2,
                pass_fds=[opened],
                start_new_session=True,  # off the terminal, and in a group that can be stopped
            )
        except (OSError, ValueError) as error:
            log.error("the command did not start for call %s: %s", verdict.call, error)
            return Reason.COMMAND_FAILED
        if not await _ends(process, self._settings.command_seconds):
            log.error("the command ran out of time for call %s", verdict.call)
            for signum in signal.SIGTERM, signal.SIGKILL:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signum)
                await _ends(process, LAST_WORDS)
            return Reason.COMMAND_FAILED
        if process.returncode == REFUSAL:
            return Reason.ENTRY_REFUSED
        if process.returncode:
            log.error("the command gave status %d for call %s", process.returncode, verdict.call)
            return Reason.COMMAND_FAILED
        return None

    def _runs_on(self, decision: Decision) -> bool:
        return bool(self._settings.command) and decision in self._settings.command_on


async def _ends(process: asyncio.subprocess.Process, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), seconds)
    return process.returncode is not None
