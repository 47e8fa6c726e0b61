"""Keeps a sound card's streams running, and opens them again when one dies."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from voiceline.dsp.audio import Samples
from voiceline.hardware.errors import LineError
from voiceline.hardware.soundcard.settings import SoundcardSettings
from voiceline.hardware.soundcard.streams import SIDES, Streams

log = logging.getLogger(__name__)

POLL = 0.25  # seconds
IDLE_POLLS = 10
"""Polls without a buffer. They are counted, not timed, so that a stall of our own kills nothing."""

REOPEN = 1.0  # seconds between tries


class Card:
    """`hear` and `report`, which is given each new status, are called on the event loop, and
    `speak` in the output's thread.
    """

    streams: Streams

    def __init__(
        self,
        name: str,
        settings: SoundcardSettings,
        hear: Callable[[Samples], None],
        speak: Callable[[int], Samples],
        report: Callable[[str], None],
    ) -> None:
        self._name, self._report = name, report
        post = asyncio.get_running_loop().call_soon_threadsafe
        self._open_streams = partial(Streams, settings, lambda heard: post(hear, heard), speak)
        self._closing = asyncio.Event()

    async def open(self) -> None:
        try:
            await self._connect()
        except LineError as error:
            raise LineError(f"{self._name}: {error}") from None
        self._supervisor = asyncio.create_task(self._supervise())

    async def close(self) -> None:
        """Nothing is cancelled, since a thread that was opening the streams would go on."""
        self._closing.set()
        await self._supervisor
        self._report("closed")

    async def _connect(self) -> None:
        """Streams can open and never run, so they count as open once both have."""
        streams = await asyncio.to_thread(self._open_streams)
        for _ in range(IDLE_POLLS * 5):
            if len(streams.buffers) == len(SIDES):
                self.streams = streams
                self._report("ready")
                return
            await asyncio.sleep(POLL / 5)
        await asyncio.to_thread(streams.close)
        raise LineError("the device opens, but no audio flows")

    async def _supervise(self) -> None:
        while True:
            if trouble := await self._watch():
                self._report_trouble(trouble)
            await asyncio.to_thread(self.streams.close)
            if not await self._reconnect(trouble):
                return

    async def _watch(self) -> str:
        """Why the streams must be opened again, or nothing if the card is closing."""
        streams, last, idle = self.streams, self.streams.buffers.copy(), dict.fromkeys(SIDES, 0)
        worth_logging = 1
        while await self._wait(POLL):
            for side in SIDES:
                idle[side] = idle[side] + 1 if streams.buffers[side] == last[side] else 0
                last[side] = streams.buffers[side]
                if idle[side] >= IDLE_POLLS:
                    return f"the {side} has stopped"
            if (slips := streams.slips) >= worth_logging:
                log.warning("%s: audio has slipped (buffers so far: %d)", self._name, slips)
                worth_logging = 10 * slips
        return ""

    async def _reconnect(self, trouble: str) -> bool:
        while await self._wait(REOPEN):
            try:
                await self._connect()
            except Exception as error:
                if str(error) != trouble:
                    self._report_trouble(trouble := str(error))
            else:
                log.info("%s is ready again", self._name)
                return True
        return False

    def _report_trouble(self, trouble: str) -> None:
        log.warning("%s: reopening: %s", self._name, trouble)
        self._report(f"reopening: {trouble}")

    async def _wait(self, seconds: float) -> bool:
        """False, at once, if the card is closing."""
        try:
            await asyncio.wait_for(self._closing.wait(), seconds)
        except TimeoutError:
            return True
        return False
