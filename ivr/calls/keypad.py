"""One stream of keys from a line that may report a press as an event, as a tone, or as both."""

import re
from collections import deque
from collections.abc import Sequence

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.dtmf import KeyDecoder, Press

# How long after one report of a press its twin may come. An event can wait for the release.
TONE_LAG = RATE // 2
EVENT_LAG = 3 * RATE

_FINISHED_NUMBER = re.compile(r"\d{4,}#")


class Keypad:
    def __init__(self) -> None:
        self.presses: deque[Press] = deque()
        """Those that the dialogue has yet to be given."""

        self._decoder = KeyDecoder()
        self._now = 0
        self._expected: list[tuple[str, bool, int]] = []  # key, as a tone, until

    @property
    def waiting(self) -> str:
        return "".join(press.key for press in self.presses)

    def hear(self, samples: Samples) -> Sequence[Press]:
        """Give the tones that were heard, even those of presses that are already known."""
        self._now += len(samples)
        tones = self._decoder.feed(samples)
        for press in tones:
            self._note(press, as_tone=True)
        return tones

    def report(self, key: str) -> bool:
        """Give whether the press is news."""
        return self._note(Press(key, self._now), as_tone=False)

    def drop_strays(self, until: int, unwanted: str = "") -> None:
        """Of the keys up to a moment, keep only what may be a PIN that was keyed ahead."""
        numbers = [n for n in _FINISHED_NUMBER.finditer(self.waiting) if n[0] != f"{unwanted}#"]
        kept = {place for number in numbers for place in range(*number.span())}
        self.presses = deque(p for n, p in enumerate(self.presses) if n in kept or p.at >= until)
        while self.presses and not self.presses[0].key.isdigit():  # a # to end the speech
            self.presses.popleft()

    def _note(self, press: Press, *, as_tone: bool) -> bool:
        key, at = press
        self._expected = [twin for twin in self._expected if twin[2] >= at]
        if twin := next((twin for twin in self._expected if twin[:2] == (key, as_tone)), None):
            self._expected.remove(twin)
        else:
            self._expected.append((key, not as_tone, at + (EVENT_LAG if as_tone else TONE_LAG)))
            self.presses.append(press)
        return not twin
