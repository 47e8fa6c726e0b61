"""What a modem reports while it is on hook: rings and caller ID. Without I/O."""

import re
from collections import Counter

from voiceline.hardware.modem.wire import Heard, Signal

RING_TIMEOUT = 9.0
"""Seconds without a ring after which the caller has gone. The slowest cadences take six."""

_NUMBER = re.compile(
    r'(?:(?:DDN_)?NMBR|NBR|CALLER NUMBER|\+CLIP) *[=:] *"?(\+?\d[-\d ]{0,30})(?:".*)?', re.I
)


class Ringing:
    def __init__(self) -> None:
        self.number: str | None = None
        """As the network gave it. Anyone can forge one, so it is only for the log."""

        self._rings: Counter[Heard] = Counter()
        self._latest = 0.0

    @property
    def rings(self) -> int:
        """A modem may report each ring as a word, as an event, or as both."""
        return max(self._rings.values(), default=0)

    def hear(self, heard: Heard, at: float) -> None:
        number = _NUMBER.fullmatch(heard) if isinstance(heard, str) else None
        rang = heard == Signal("R") or (
            isinstance(heard, str) and re.fullmatch(r"RING ?\d?", heard)
        )
        if not (number or rang):
            return
        if at - self._latest > RING_TIMEOUT:
            self.number = None
            self._rings.clear()
        self._latest = at
        if number:
            self.number = re.sub("[- ]", "", number[1])
        else:
            self._rings[heard] += 1
