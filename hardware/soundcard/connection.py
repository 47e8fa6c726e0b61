"""One call on a sound card, whose microphone may hear its speaker.

A piece counts as played only once its end has left the speaker and had time to come back in, so
that our own voice is never taken for a caller who is still there.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from voiceline.dsp.audio import FRAME, RATE, Samples
from voiceline.hardware.events import HungUp, Played
from voiceline.hardware.line import Connection
from voiceline.hardware.playout import Playout
from voiceline.hardware.soundcard.echo import Recent, echo_to_come


@dataclass
class _AwaitedEcho:
    """The end of a piece, on its way round."""

    due: int
    sound: Samples | None
    """What led up to it, until its echo has been looked for."""


class CardConnection(Connection):
    def __init__(self, line: str, latency: Callable[[], float]) -> None:
        super().__init__(line)
        self.over = False
        self.playing = 0
        """Pieces that have not yet come back."""

        self._latency = latency
        self._post = asyncio.get_running_loop().call_soon_threadsafe
        self._lock = threading.Lock()  # over the next two, which the output's thread shares
        self._playout = Playout(self._note_end)
        self._sent = Recent()
        self._heard = Recent()
        self._now = 0
        self._awaited: deque[_AwaitedEcho] = deque()

    def play(self, samples: Samples, caption: str) -> None:
        self.playing += 1
        with self._lock:
            self._playout.add(samples)

    def hush(self) -> None:
        with self._lock:
            self._playout.clear()

    async def hang_up(self) -> None:
        self.over = True

    def end(self, reason: str = "hung_up") -> None:
        if not self.over:
            self.over = True
            self.deliver(HungUp(reason))

    def speak(self, count: int) -> Samples:
        """The next samples for the speaker. Called in the output's thread."""
        with self._lock:
            samples = self._playout.take(count)
            self._sent.add(samples)
        return samples

    def hear(self, samples: Samples) -> None:
        """A frame at a time, so that listening starts no later than it must."""
        for start in range(0, len(samples), FRAME):
            self._hear_frame(samples[start : start + FRAME])

    def _hear_frame(self, samples: Samples) -> None:
        self.deliver(samples)
        self._heard.add(samples)
        self._now += len(samples)
        while self._awaited and (piece := self._awaited[0]).due <= self._now:
            if piece.sound is not None:
                piece.due = self._now + echo_to_come(piece.sound, self._heard.samples)
                piece.sound = None
            else:
                self._awaited.popleft()
                self.playing -= 1
                self.deliver(Played())

    def _note_end(self) -> None:
        # Posted, so that it takes its turn among the input that is waiting for a busy loop. The
        # end lies somewhere in the frame after those sent.
        self._post(self._await_echo, self._sent.samples, FRAME + round(self._latency() * RATE))

    def _await_echo(self, sound: Samples, delay: int) -> None:
        self._awaited.append(_AwaitedEcho(self._now + delay, sound))
