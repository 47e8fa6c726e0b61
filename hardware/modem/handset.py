"""A modem off hook, which either plays or records."""

import asyncio
from typing import Literal

from voiceline.dsp.audio import RATE, Samples
from voiceline.hardware.errors import LineError
from voiceline.hardware.modem.codecs import Codec
from voiceline.hardware.modem.port import REPLY_TIMEOUT, Port, now
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.modem.wire import CAN, ETX, shield, signals

OK_WAIT = 0.25  # seconds to wait for the OK after a recording, which some modems leave out
FLASH_PAUSE = 1.5  # seconds for a PBX to give its dial tone


class Handset:
    def __init__(self, port: Port, codec: Codec, settings: ModemSettings) -> None:
        self.codec = codec
        self._port, self._settings = port, settings
        self._off_hook = False
        self._transfer: Literal["play", "record"] | None = None
        self._playback_ends = 0.0  # when the modem will have played all that it has been sent

    @property
    def playing(self) -> bool:
        return self._transfer == "play" and self._port.result == "CONNECT"

    @property
    def recording(self) -> bool:
        return self._port.parser.in_audio

    async def go_off_hook(self) -> None:
        self._off_hook = True
        self._port.parser.release_key()  # noise in caller ID can look like the start of a press
        await self._port.require("AT+VLS=1")

    async def play(self, samples: Samples) -> None:
        if not self.playing:
            await self.stop()
            await self._port.require("AT+VTX", "CONNECT")
            self._transfer, self._playback_ends = "play", now()
        self._playback_ends = max(self._playback_ends, now()) + len(samples) / RATE
        # Only a little ahead of the clock, since flow control cannot be trusted.
        await asyncio.sleep(self._playback_ends - self._settings.lead_seconds - now())
        if self.playing:  # in any other state, the modem would read audio as commands
            await self._port.write(shield(self.codec.encode(samples)))

    async def record(self) -> None:
        await self.stop()
        self._port.parser.expects_audio = True
        await self._port.require("AT+VRX", "CONNECT")
        self._transfer = "record"

    async def stop(self, *, at_once: bool = False) -> None:
        """Return to commands, once all audio has been played or else `at_once`."""
        port = self._port
        if self.playing:
            await port.write(signals(CAN + ETX if at_once else ETX))
            unplayed = max(0, self._playback_ends - now())
            if not await port.wait_for(lambda: not self.playing, REPLY_TIMEOUT + unplayed):
                raise LineError("the modem did not finish playing")
        elif self._transfer == "record":
            if self.recording:
                await port.write(signals("!"))
            if not await port.wait_for(lambda: not self.recording, REPLY_TIMEOUT):
                raise LineError("the modem did not stop recording")
            await port.wait_for(lambda: port.result != "CONNECT", OK_WAIT)
        self._transfer = None

    async def flash(self) -> bool:
        """Have the PBX put the caller on hold, or give them back. False if the modem cannot."""
        await self.stop()
        # Never with no length: the default may be a second, which an exchange takes for a hang-up.
        attempt, length = self._port.try_commands, round(100 * self._settings.flash_seconds)
        flashed = await attempt(f"AT+VTS={{!,{length}}}") or (
            await attempt(f"AT+VTD={length}") and await attempt("AT+VTS=!")
        )
        if flashed:
            await asyncio.sleep(FLASH_PAUSE)
        return flashed

    async def dial(self, number: str) -> bool:
        for key in number:
            if not await self._port.try_commands(f"AT+VTS={key}"):
                return False
        return True

    async def go_on_hook(self) -> None:
        if self._off_hook:
            await self.stop(at_once=True)
            await self._port.try_commands("ATH", "AT+VLS=0")
