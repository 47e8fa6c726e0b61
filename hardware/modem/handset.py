"""A modem off hook, which either plays or records."""

import asyncio
from typing import Literal

from voiceline.dsp.audio import RATE, Samples
from voiceline.hardware.errors import LineError
from voiceline.hardware.modem.codecs import Codec
from voiceline.hardware.modem.port import PATIENCE, Port, now
from voiceline.hardware.modem.wire import CAN, ETX, shield, signals

LAST_WORD = 0.25  # seconds to wait for the OK after a recording, which some modems leave out


class Handset:
    def __init__(self, port: Port, codec: Codec, lead: float) -> None:
        """Playback runs `lead` seconds ahead of the clock, since flow control cannot be trusted."""
        self.codec = codec
        self._port, self._lead = port, lead
        self._lifted = False
        self._transfer: Literal["play", "record"] | None = None
        self._runs_out = 0.0  # when the modem will have played all that it has been sent

    @property
    def playing(self) -> bool:
        return self._transfer == "play" and self._port.result == "CONNECT"

    @property
    def recording(self) -> bool:
        return self._port.parser.in_audio

    async def lift(self) -> None:
        self._lifted = True
        self._port.parser.release_key()  # noise in caller ID can look like the start of a press
        await self._port.order("AT+VLS=1")

    async def play(self, samples: Samples) -> None:
        if not self.playing:
            await self.rest()
            await self._port.order("AT+VTX", "CONNECT")
            self._transfer, self._runs_out = "play", now()
        self._runs_out = max(self._runs_out, now()) + len(samples) / RATE
        await asyncio.sleep(self._runs_out - self._lead - now())
        if self.playing:  # in any other state, the modem would read audio as commands
            await self._port.write(shield(self.codec.encode(samples)))

    async def record(self) -> None:
        await self.rest()
        self._port.parser.expects_audio = True
        await self._port.order("AT+VRX", "CONNECT")
        self._transfer = "record"

    async def rest(self, *, at_once: bool = False) -> None:
        """Return to commands, once all audio has been played or else `at_once`."""
        port = self._port
        if self.playing:
            await port.write(signals(CAN + ETX if at_once else ETX))
            unplayed = max(0, self._runs_out - now())
            if not await port.until(lambda: not self.playing, PATIENCE + unplayed):
                raise LineError("the modem did not finish playing")
        elif self._transfer == "record":
            if self.recording:
                await port.write(signals("!"))
            if not await port.until(lambda: not self.recording, PATIENCE):
                raise LineError("the modem did not stop recording")
            await port.until(lambda: port.result != "CONNECT", LAST_WORD)
        self._transfer = None

    async def put_down(self) -> None:
        if self._lifted:
            await self.rest(at_once=True)
            await self._port.offer("ATH", "AT+VLS=0")
