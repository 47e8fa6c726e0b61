"""The service and an emulated modem at either end of a real pty, on a clock that skips waiting.

Both keep their default pacing and time-outs, yet a call takes only as long as its computing, and
a busy machine cannot change how it goes.
"""

import asyncio
import selectors
from contextlib import asynccontextmanager

import numpy as np

from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.modem.line import ModemLine
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.dialects import CONEXANT
from voiceline.hardware.simulation.modem.exchange import Scenario


class SkippingSelector(selectors.PollSelector):
    """Poll, unlike epoll, sees at once what was written to the other end of a pty."""

    now = 0.0

    def select(self, timeout=None):
        if not (ready := super().select(0)):
            self.now += timeout
        return ready


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = SkippingSelector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, job, *args):
        """On the loop's own thread, since another would race with whatever else is ready."""

        async def work():
            return job(*args)

        return self.create_task(work())


def run(coroutine, seconds=3600):
    loop = SkippingLoop()
    try:
        return loop.run_until_complete(asyncio.wait_for(coroutine, seconds))
    finally:
        loop.close()


class HastyCaller(Caller):
    """Presses keys over the greeting, and then goes by ear."""

    def __init__(self, keys, moves, after=1.0, on=0.08):
        super().__init__(moves, LineModel())
        self._ahead = np.pad(key_tones(keys, on), (round(after * 8000), 0))

    def exchange(self, heard):
        ahead, self._ahead = self._ahead[: len(heard)], self._ahead[len(heard) :]
        if len(ahead):
            return np.pad(ahead, (0, len(heard) - len(ahead)))
        return super().exchange(heard)


class Rig:
    def __init__(self, service, emulator, line):
        self.emulator, self.modem, self.line = emulator, emulator.firmware, line
        self.verdicts = asyncio.Queue()
        self.scenario = None
        service.watchers[:] = [lambda call: call.ended and self.verdicts.put_nowait(call.verdict)]

    async def phone(self, *moves, caller=None, **how):
        """Place a call, and give its verdict."""
        self.modem.commands.clear()
        self.scenario = Scenario(caller or Caller(moves, LineModel()), **how)
        await self.emulator.call(self.scenario)
        assert self.scenario.seconds, f"no answer; the line is {self.line.status}"
        return await self.verdicts.get()


@asynccontextmanager
async def rigged(service, link, dialect=CONEXANT, **settings):
    line = ModemLine(str(link), ModemSettings(**settings))
    async with Emulator(link, dialect) as emulator, service.running([line]):
        yield Rig(service, emulator, line)
