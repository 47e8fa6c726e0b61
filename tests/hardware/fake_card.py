"""A stand-in for PyAudio, for the faults and delays that no sound server gives on demand.

Its clock runs as fast as the call keeps up.
"""

import asyncio
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import numpy as np
import soxr

from tests.helpers import PATIENCE
from voiceline.dsp.audio import RATE, from_pcm16, silence, to_pcm16
from voiceline.hardware.playout import Playout

INPUT_OVERFLOW = 2


class FakeCard:
    paInt16 = 8  # noqa: N815

    def __init__(self, rates=(8000,), usual_rate=8000, names=("USB Audio (hw:1,0)",)):
        self.rates, self.usual_rate, self.names = rates, usual_rate, names
        self.streams, self.dead, self.flags, self.opened = {}, set(), 0, 0
        self.seconds = 0.0
        self.sounds = Playout(lambda: None)
        self.caller = None
        self._busy = threading.Lock()
        self.loop_back(0, gain=0)

    def loop_back(self, seconds, gain):
        """Feed the speaker into the microphone, with a delay that the driver does not report."""
        self._echo, self._gain = silence(seconds), gain

    def PyAudio(self):  # noqa: N802
        self.opened += 1
        self.dead, self._opened = set(), []
        return self

    def terminate(self):
        with self._busy:  # as PortAudio does, wait for a callback that is running
            self.streams = {}
        for stream in self._opened:
            stream.resampler = None  # else soxr reports it as leaked at exit

    def get_device_count(self):
        return len(self.names)

    def get_device_info_by_index(self, index):
        about = {"index": index, "name": self.names[index], "defaultSampleRate": self.usual_rate}
        return about | {"maxInputChannels": 1, "maxOutputChannels": 2}

    def open(self, *, rate, frames_per_buffer, stream_callback, input=False, **options):
        if rate not in self.rates:
            raise OSError(-9997, "Invalid sample rate")
        stream = SimpleNamespace(
            callback=stream_callback,
            count=frames_per_buffer,
            resampler=soxr.ResampleStream(
                *((RATE, rate) if input else (rate, RATE)), 1, quality="LQ"
            ),
            get_input_latency=lambda: 0.05,
            get_output_latency=lambda: 0.05,
            start_stream=lambda: self.streams.update({"input" if input else "output": stream}),
        )
        self._opened.append(stream)
        return stream

    async def run_for(self, seconds):
        end = self.seconds + seconds
        await until(lambda: self.seconds >= end)

    async def sound(self, *parts):
        self.sounds.add(np.concatenate(parts))
        await until(lambda: not self.sounds)

    @asynccontextmanager
    async def running(self, service, line):
        async with asyncio.TaskGroup() as tasks:
            clock = tasks.create_task(self._keep_time(line))
            async with service.running([line]):
                try:
                    yield
                finally:
                    if line.connection:
                        line.connection.end()
            clock.cancel()

    async def _keep_time(self, line):
        while True:
            with self._busy:
                flowing = len(self.streams) == 2 and not (
                    line.connection and line.connection.backlog
                )
                if flowing:
                    self._exchange(**self.streams)
            await asyncio.sleep(0.01 if self.dead else 0 if flowing else 0.001)

    def _exchange(self, input, output):
        played = silence(0.05)
        if "output" not in self.dead:
            data, _ = output.callback(None, output.count, {}, 0)
            assert len(data) == 2 * output.count  # PyAudio ends a stream that is given less
            played = output.resampler.resample_chunk(from_pcm16(data))
        self.seconds += len(played) / RATE
        echo, self._echo = np.split(np.concatenate([self._echo, played]), [len(played)])
        heard = self.sounds.take(len(played)) + self._gain * echo
        if self.caller:
            heard += self.caller.exchange(echo)
        if "input" not in self.dead:
            samples = input.resampler.resample_chunk(heard)
            input.callback(to_pcm16(samples), len(samples), {}, self.flags)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.001)
