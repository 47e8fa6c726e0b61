"""A line with a simulated caller at the far end, which runs as fast as it is read."""

from functools import partial

import numpy as np

from voiceline.dsp.audio import FRAME, Samples
from voiceline.hardware.events import HangUp, Played
from voiceline.hardware.line import Connection, Event
from voiceline.hardware.playout import Playout
from voiceline.hardware.simulation.caller import Caller

CHUNK = 5 * FRAME


class Loopback(Connection):
    def __init__(self, caller: Caller) -> None:
        super().__init__("loopback")
        self._caller = caller
        self._playout = Playout(partial(self._inbox.put_nowait, Played()))
        self._sides: list[tuple[Samples, Samples]] = []

    @property
    def sides(self) -> Samples:
        """The call so far, with the caller in the first column and the service in the second."""
        return np.column_stack([np.concatenate(side) for side in zip(*self._sides, strict=True)])

    async def receive(self) -> Event:
        if self.backlog:
            return await super().receive()
        if self._caller.gone:
            return HangUp()
        played = self._playout.take(CHUNK)
        spoken = self._caller.exchange(played)
        self._sides.append((spoken, played))
        return spoken

    def play(self, samples: Samples, caption: str) -> None:
        self._playout.add(samples)

    def hush(self) -> None:
        self._playout.clear()

    async def hang_up(self) -> None:
        self._caller.gone = True
