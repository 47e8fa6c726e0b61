"""Joins the firmware to its terminal and to the clock, places calls, and injects their faults."""

import asyncio
import random
from pathlib import Path
from typing import Self

import numpy as np

from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.modem.port import now
from voiceline.hardware.simulation.modem.choices import Fault
from voiceline.hardware.simulation.modem.dialects import Dialect
from voiceline.hardware.simulation.modem.exchange import SECOND, Exchange, Scenario
from voiceline.hardware.simulation.modem.firmware import BUFFER, Firmware
from voiceline.hardware.simulation.modem.terminal import Terminal

TICK = FRAME / RATE
FAST_FRAMES = 10  # frames a tick
OUTAGE = 15  # seconds that a stall or an unplugging lasts
UNREAD = 1 << 16  # bytes kept for a host that is not reading


class Emulator:
    """Plugged in for the length of an `async with`.

    A `hurried` one runs ten times as fast, and its caller's time stands still whenever the host is
    neither playing nor recording, so that a slow host changes nothing.
    """

    def __init__(self, link: Path, dialect: Dialect, *, hurried: bool = False) -> None:
        self.link = link
        self.firmware = Firmware(dialect)
        self._hurried = hurried
        self._terminal: Terminal | None = None
        self._exchange: Exchange | None = None
        self._out_until = 0.0
        self._random = random.Random(0)

    async def __aenter__(self) -> Self:
        # Loaded and compiled now, or the modem would fall silent in its first call.
        decode_keys(LineModel().carry(silence(1), np.random.default_rng(0)))
        self._terminal = Terminal(self.link)
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        self._close_terminal()

    async def call(self, scenario: Scenario) -> Scenario:
        """Ring once the host has the modem in voice mode, and return when the call is over."""
        while now() < self._out_until or self.firmware.off_hook or not self.firmware.voice:
            await self._pause()
        exchange = self.connect(scenario)
        try:
            while not exchange.over:
                await self._pause()
        finally:
            self._exchange = None
            self.firmware.refuses = self.firmware.dialect.refuses
        return scenario

    def connect(self, scenario: Scenario) -> Exchange:
        """Put a caller on the line now, whether or not the host is ready."""
        self._exchange = Exchange(scenario, self.firmware)
        return self._exchange

    def stall(self, seconds: float = OUTAGE) -> None:
        """Neither hear nor say anything for a while."""
        self._out_until = now() + seconds

    def unplug(self, seconds: float = OUTAGE) -> None:
        self._close_terminal()
        self.firmware.reset()
        self.firmware.output.clear()
        self.stall(seconds)

    @property
    def _fault(self) -> Fault | None:
        return self._exchange.scenario.fault if self._exchange else None

    def _close_terminal(self) -> None:
        if self._terminal:
            self._terminal.close()
        self._terminal = None

    async def _pause(self) -> None:
        await asyncio.wait([self._task], timeout=0.1)
        if self._task.done():
            self._task.result()

    async def _run(self) -> None:
        due = now()
        while True:
            due = max(due + TICK, now() - 1)
            await asyncio.sleep(due - now())
            if now() >= self._out_until:
                self._terminal = self._terminal or Terminal(self.link)
                self._tick(self._terminal)
            elif self._terminal:
                self._terminal.read(UNREAD)

    def _tick(self, terminal: Terminal) -> None:
        modem = self.firmware
        modem.receive(
            terminal.read(UNREAD if self._fault is Fault.NO_FLOW_CONTROL else modem.buffer_space)
        )
        for _ in range(FAST_FRAMES if self._hurried else 1):
            self._pass_frame()
        if self._terminal and modem.output:
            count = len(modem.output)
            if self._fault is Fault.SPLIT:
                count -= self._random.randrange(min(count, 8))
            del modem.output[: terminal.write(modem.output[:count])]
            del modem.output[UNREAD:]

    def _pass_frame(self) -> None:
        modem, exchange = self.firmware, self._exchange
        played = modem.send_frame()
        host_is_ready = modem.mode == "record" and len(modem.output) < BUFFER
        if self._hurried and modem.off_hook and played is None and not host_is_ready:
            return
        modem.hear_frame(exchange.step(played) if exchange else silence(TICK))
        if exchange and modem.off_hook:
            self._inject(exchange.scenario)

    def _inject(self, scenario: Scenario) -> None:
        modem = self.firmware
        if scenario.fault is Fault.CHATTER and self._random.random() < 0.05:
            modem.signal(self._random.choice("RruhHpPceafwtvVTJ$@sq?"))
            if modem.mode != "record":
                modem.say(self._random.choice(["RING", "NMBR=5550199"]))
        if len(scenario.heard) != max(1, round(scenario.fault_at * SECOND)):
            return
        match scenario.fault:
            case Fault.OVERRUN if modem.mode == "record":
                modem.output.clear()
                modem.signal("o")
            case Fault.STOP_RECORDING:
                modem.stop_recording()
            case Fault.REFUSE:
                modem.refuses += ("+VTX", "+VRX")
            case Fault.STALL:
                self.stall()
            case Fault.RESET:
                modem.reset()
            case Fault.UNPLUG:
                self.unplug()
