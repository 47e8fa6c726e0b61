"""Keys sent by SIP INFO, by RFC 4733 or by both, which the stack reports all alike.

Of an INFO it reports only the first character, and many devices write `*`, `#`, A to D and a hook
flash as `Signal=10` to `Signal=16`. So an INFO's key is read from the stack's trace of messages,
which comes by another thread, a little before or after the report. Once a call has sent an INFO,
its keys come from the trace alone, and each report must be accounted for by an INFO.
"""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from voiceline.dsp.signalling.tones import KEYS

KEYS_BY_NUMBER = {"1": "1", "10": "*", "11": "#", "12": "A", "13": "B", "14": "C", "15": "D"}

FIRST_WAIT = 5
"""Ticks by which the trace of an INFO may come after its report."""

LONGEST_WAIT = 250
"""Ticks within which the two forms of one press come, since an INFO may wait for the release."""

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
    """The reports and the INFOs disagree, so the digits of this call cannot be trusted."""


class KeyQueue:
    """One call's keys in the order pressed, each once. No I/O."""

    def __init__(self) -> None:
        self._reports: deque[tuple[str, int]] = deque()  # each with the tick at which it came
        self._signals: deque[str] = deque()
        self._given: deque[str] = deque()  # from reports, so an INFO may still repeat them
        self._expected: list[str] = []  # the reports that INFOs account for
        self._sequence = -1
        self._now = self._latest = 0

    def __bool__(self) -> bool:
        return bool(self._reports or self._signals)

    def add_report(self, key: str) -> None:
        self._reports.append((_key(key), self._now))

    def add_info(self, info: Info) -> None:
        if info.sequence > self._sequence:  # else it was sent again, which the stack passes over
            self._sequence = info.sequence
            self._signals.append(info.signal)

    def tick(self) -> Iterator[str]:
        """The keys that are now certain. A hook flash is an empty string."""
        self._now += 1
        if self:
            self._latest = self._now
        elif self._now - self._latest == LONGEST_WAIT:
            self._given.clear()
            self._expected.clear()
        yield from self._keys_of_infos()
        yield from self._keys_of_reports()

    def _keys_of_infos(self) -> Iterator[str]:
        while self._signals:
            first = _key((signal := self._signals.popleft())[0])
            key = KEYS_BY_NUMBER.get(signal, "") if first == "1" else first
            self._expected.append(first)
            if not self._given:
                self._expected.append(key)  # its RFC 4733 event, if there is one
                yield key
            elif self._given.popleft() != key:
                raise UnsureKeyError

    def _keys_of_reports(self) -> Iterator[str]:
        while self._reports:
            key, came = self._reports[0]
            if key in self._expected:
                self._expected.remove(key)
            elif self._sequence >= 0:
                if self._now - came > LONGEST_WAIT:
                    raise UnsureKeyError
                return
            elif (key == "1" or key in self._given) and self._now - came <= FIRST_WAIT:
                return  # it may be of the first INFO
            else:
                self._given.append(key)
                yield key
            self._reports.popleft()


def _key(character: str) -> str:
    return character.upper() if character.upper() in set(KEYS) else ""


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
