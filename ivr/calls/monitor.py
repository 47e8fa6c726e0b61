"""Watches one node's verdicts and lines for what no single claim shows."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from voiceline.hardware.line import Line
from voiceline.ivr.alerts import AlertKind, note_line_up, raise_alert
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.store.calls import Verdict
from voiceline.store.errors import StoreError

log = logging.getLogger(__name__)

WINDOW = timedelta(minutes=15)
"""Verdicts are counted for this long, and no alert is repeated within it."""

MANY_IDS = 8
SURGE = 20

LONGEST_WAIT = 8
"""Seconds. A number may be forged or shared, so it is only ever slowed, and by less than a PBX
waits for an answer."""

LINE_CHECK, DOWN_CHECKS = 5, 3
"""Seconds between looks at the lines, and how many in a row must find one down."""


class _Seen(NamedTuple):
    at: datetime
    number: str | None
    customer: str
    failed: bool


class Monitor:
    """Use it on the event loop's thread only."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._seen: deque[_Seen] = deque()
        self._failures = 0
        self._ids: dict[tuple[str, bool], Counter[str]] = {}  # by number, and whether they failed
        self._alerted: dict[tuple[AlertKind, str | None], datetime] = {}

    def wait_for(self, number: str | None) -> float:
        """Seconds to let a call from this number ring, which grow with the IDs it has failed on."""
        self._forget_old()
        return min(2 * self._excess(number), LONGEST_WAIT)

    async def observe(self, attempt: Attempt) -> None:
        """Count an attempt that is over, and raise any alert that it tips over."""
        verdict = attempt.verdict
        fault = verdict.reason == Reason.FAULT
        failed = fault or attempt.failed
        if not (failed or verdict.accepted):
            return
        self._forget_old()
        number = None if fault else verdict.caller_id  # a fault is not the caller's doing
        self._count(seen := _Seen(self._home.now(), number, attempt.customer, failed), 1)
        self._seen.append(seen)
        if not failed:
            return
        minutes = WINDOW.seconds // 60
        if number and self._excess(number) and self._is_news(AlertKind.MANY_IDS, number):
            count = len(self._ids[number, True])
            detail = f"one number failed on {count} IDs in {minutes} minutes, and is being slowed"
            await self._raise(AlertKind.MANY_IDS, detail, verdict)
        surging = self._failures >= SURGE and 2 * self._failures > len(self._seen)
        if surging and self._is_news(AlertKind.FAILURE_SURGE):
            detail = f"{self._failures} of {len(self._seen)} claims failed in {minutes} minutes"
            await self._raise(AlertKind.FAILURE_SURGE, detail)

    async def watch_lines(self, lines: Sequence[Line]) -> None:
        """Run as a task. It raises one alert for each outage of a line, and notes its end."""
        down: Counter[Line] = Counter()
        alerted = set(lines)  # any may have been down when the service last stopped
        while True:
            await asyncio.sleep(LINE_CHECK)
            for line in lines:
                down[line] = 0 if line.is_up else down[line] + 1
                if line.is_up and line in alerted:
                    with suppress(StoreError):  # then it is tried again
                        await asyncio.to_thread(note_line_up, self._home, line.name)
                        alerted.remove(line)
                if down[line] == DOWN_CHECKS:
                    alerted.add(line)
                    await self._raise(AlertKind.LINE_DOWN, f"{line.name}: {line.status}", line.name)

    def _excess(self, number: str | None) -> int:
        """How far the IDs that a number only failed on are past what a busy trunk might have."""
        if not number:
            return 0
        failed, accepted = (self._ids.get((number, kind), Counter()) for kind in (True, False))
        return max(0, len(failed.keys() - accepted) + 1 - max(MANY_IDS, len(accepted) + 1))

    def _count(self, seen: _Seen, change: int) -> None:
        self._failures += change * seen.failed
        if seen.number and seen.customer:
            ids = self._ids.setdefault((seen.number, seen.failed), Counter())
            ids[seen.customer] += change
            if not ids[seen.customer]:
                del ids[seen.customer]
            if not ids:
                del self._ids[seen.number, seen.failed]

    def _forget_old(self) -> None:
        now = self._home.now()
        while self._seen and abs(now - self._seen[0].at) > WINDOW:  # the clock may be set back
            self._count(self._seen.popleft(), -1)

    def _is_news(self, kind: AlertKind, subject: str | None = None) -> bool:
        now = self._home.now()
        self._alerted = {key: at for key, at in self._alerted.items() if abs(now - at) <= WINDOW}
        is_news = (kind, subject) not in self._alerted
        self._alerted.setdefault((kind, subject), now)
        return is_news

    async def _raise(
        self, kind: AlertKind, detail: str, about: Verdict | str | None = None
    ) -> None:
        try:
            await asyncio.to_thread(raise_alert, self._home, kind, detail, about)
        except StoreError as error:
            log.error("that alert could not be stored: %s", error)
