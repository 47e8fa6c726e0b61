"""Keys sent by SIP INFO, of which the stack reports only the first character.

Many devices write `*`, `#`, A to D and a hook flash as `Signal=10` to `Signal=16`, and the stack
reports each as the key 1. The whole signal is in its trace of messages, which comes by another
thread, a little before or after the report.
"""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

KEYS_BY_NUMBER = {"1": "1", "10": "*", "11": "#", "12": "A", "13": "B", "14": "C", "15": "D"}

FIRST_WAIT = 5
"""Ticks for which a 1 waits for its INFO, in a call that has sent no key that way so far."""

LONGEST_WAIT = 100
"""Ticks after which a report and an INFO can no longer be paired."""

_FIELDS = [
    re.compile(pattern, re.ASCII | re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"^(INFO) \S+ SIP/2\.0",
        r"^(?:Call-ID|i)[ \t]*:[ \t]*(\S+)",
        r"^CSeq[ \t]*:[ \t]*(\d{1,10})",
        r"Signal= *([0-9*#a-d]+)",
    )
]


class Info(NamedTuple):
    sip_call_id: str
    sequence: int
    signal: str


class UnsureKeyError(Exception):
    """A 1 may have been another key, so the digits of this call cannot be trusted."""


class KeyQueue:
    """One call's keys in the order pressed, each 1 held until it is known what it was. No I/O."""

    def __init__(self) -> None:
        self._reports: deque[str] = deque()
        self._signals: deque[str] = deque()  # those that begin with 1
        self._sequence = -1
        self._waited = 0
        self._guessed = False  # whether a 1 was let go without an INFO

    def __bool__(self) -> bool:
        return bool(self._reports)

    def add_report(self, key: str) -> None:
        self._reports.append(key)

    def add_info(self, info: Info) -> None:
        if info.sequence > self._sequence:  # else it was sent again, which the stack passes over
            self._sequence = info.sequence
            if info.signal.startswith("1"):
                self._signals.append(info.signal)

    def tick(self) -> Iterator[str]:
        """The keys that are now certain. A hook flash is an empty string."""
        if self._guessed and self._signals:
            raise UnsureKeyError
        if self._reports or self._signals:
            self._waited += 1
        while self._reports:
            if self._reports[0] != "1":
                yield self._reports.popleft()
            elif self._signals:
                self._reports.popleft()
                yield KEYS_BY_NUMBER.get(self._signals.popleft(), "")
            elif self._sequence < 0 and self._waited > FIRST_WAIT:
                self._guessed = True
                yield self._reports.popleft()
            else:
                break
            self._waited = 0
        if self._waited > LONGEST_WAIT:
            raise UnsureKeyError


@contextmanager
def reading_infos(receive: Callable[[Info], None]) -> Iterator[None]:
    """Pass each INFO in the stack's trace to `receive`, on the event loop. None of it is logged."""
    post = asyncio.get_running_loop().call_soon_threadsafe

    def read(record: logging.LogRecord) -> bool:
        found = [match[1] for field in _FIELDS if (match := field.search(record.getMessage()))]
        if len(found) == len(_FIELDS):
            _, sip_call_id, sequence, signal = found
            post(receive, Info(sip_call_id, int(sequence), signal))
        return False

    trace = logging.getLogger("baresip.native.sip")
    trace.setLevel(logging.DEBUG)
    trace.addFilter(read)
    try:
        yield
    finally:
        trace.setLevel(logging.NOTSET)
        trace.removeFilter(read)
