"""One stream of keys from a line that may report a press as an event, as a tone, or as both."""

from collections import deque

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.signalling.dtmf import KeyDecoder

# How long after one report of a press its twin may come. An event can wait for the release.
TONE_LAG = RATE // 2
EVENT_LAG = 3 * RATE


class Keypad:
    def __init__(self) -> None:
        self.keys: deque[str] = deque()
        self._decoder = KeyDecoder()
        self._now = 0
        self._expected: list[tuple[str, bool, int]] = []  # key, as a tone, until

    def hear(self, samples: Samples) -> None:
        self._now += len(samples)
        for press in self._decoder.feed(samples):
            self._note(press.key, as_tone=True, at=press.at)

    def report(self, key: str) -> None:
        self._note(key, as_tone=False, at=self._now)

    def _note(self, key: str, *, as_tone: bool, at: int) -> None:
        self._expected = [twin for twin in self._expected if twin[2] >= at]
        if twin := next((twin for twin in self._expected if twin[:2] == (key, as_tone)), None):
            self._expected.remove(twin)
        else:
            self._expected.append((key, not as_tone, at + (EVENT_LAG if as_tone else TONE_LAG)))
            self.keys.append(key)
