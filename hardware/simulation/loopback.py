"""A line with a simulated caller at the far end, which runs as fast as it is read."""

from functools import partial

from voiceline.dsp.audio import FRAME, Samples
from voiceline.hardware.events import HungUp, Played
from voiceline.hardware.line import Connection, Event
from voiceline.hardware.playout import Playout
from voiceline.hardware.simulation.caller import Caller

CHUNK = 5 * FRAME


class Loopback(Connection):
    def __init__(self, caller: Caller, caller_id: str | None = None) -> None:
        super().__init__("loopback", caller_id=caller_id)
        self._caller = caller
        self._playout = Playout(partial(self._inbox.put_nowait, Played()))

    @property
    def sides(self) -> Samples:
        return self._caller.sides

    async def receive(self) -> Event:
        if self.backlog:
            return await super().receive()
        if self._caller.gone:
            return HungUp()
        return self._caller.exchange(self._playout.take(CHUNK))

    def play(self, samples: Samples, caption: str) -> None:
        self._playout.add(samples)

    def hush(self) -> None:
        self._playout.clear()

    async def hang_up(self) -> None:
        self._caller.gone = True
