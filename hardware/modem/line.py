"""A voice modem as a line: waits for rings, takes one call at a time, and reopens after a fault."""

import asyncio
import logging
from contextlib import closing

from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.progress import ProgressTones
from voiceline.hardware.errors import LineError
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.modem.codecs import Codec
from voiceline.hardware.modem.connection import ModemConnection
from voiceline.hardware.modem.handset import Handset
from voiceline.hardware.modem.port import Port, now
from voiceline.hardware.modem.ringing import Ringing
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.modem.setup import identify, prepare, recover
from voiceline.hardware.modem.wire import Heard
from voiceline.hardware.routes import destinations

log = logging.getLogger(__name__)

REOPEN = 1.0  # seconds between tries
HEARTBEAT = 60.0  # idle seconds after which the modem must show that it is still there


class ModemLine(Line):
    _port: Port
    _codec: Codec

    def __init__(self, port: str, settings: ModemSettings) -> None:
        self.name = f"modem {port}"
        self._path, self._settings = port, settings
        self._ringing = Ringing()
        self._found = ""
        self._task: asyncio.Task[None] | None = None

    async def open(self, ring: Ring) -> None:
        ProgressTones().feed(silence(1))  # compiled now, not in the first call
        await self._start()
        log.info("%s is %s", self.name, self._found)
        self._task = asyncio.create_task(self._serve(ring))

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
            self._port.close()
        self._task, self.status = None, "closed"

    async def check(self) -> str:
        await self._start()
        self._port.close()
        self.status = "closed"
        return self._found

    async def _start(self) -> None:
        try:
            await self._connect()
        except LineError as error:
            raise LineError(f"{self.name}: {error}") from None

    async def _connect(self) -> None:
        self._ringing = Ringing()
        self._port = port = Port(self._path, self._settings.baud, self._hear_on_hook)
        try:
            try:
                await self._reset()
            except LineError:  # a late reply to the last owner can put the first try out of step
                await self._reset()
            self._found = f"{await identify(port)}, with {self._codec.name} audio at {RATE} Hz"
        except BaseException:
            port.close()
            raise
        self.status = "ready"

    async def _reset(self) -> None:
        await recover(self._port)
        self._codec = await prepare(self._port, self._settings)

    async def _serve(self, ring: Ring) -> None:
        while True:
            try:
                with closing(self._port):
                    while True:
                        await self._take_call(ring)
            except Exception as error:
                self._report(error)
            while self.status != "ready":
                await asyncio.sleep(REOPEN)
                try:
                    await self._connect()
                except Exception as error:
                    self._report(error)
            log.info("%s is ready again", self.name)

    def _report(self, error: Exception) -> None:
        if (status := f"reopening: {error}") != self.status:
            log.warning("%s: %s", self.name, status, exc_info=not isinstance(error, LineError))
        self.status = status

    async def _take_call(self, ring: Ring) -> None:
        port, settings = self._port, self._settings
        while not await port.wait_for(lambda: self._ringing.rings >= settings.rings, HEARTBEAT):
            await port.query("AT")
        handset = Handset(port, self._codec, settings)
        connection = ModemConnection(self.name, self._ringing.number, port, handset)
        connection.routes = destinations(settings.transfer_to, settings.help_to)
        connection.languages = settings.languages
        try:
            ring(connection)
            try:
                await connection.run()
            finally:
                self._ringing, port.listener = Ringing(), self._hear_on_hook
            await handset.go_on_hook()
        finally:
            connection.release()
        self._codec = await prepare(port, settings)

    def _hear_on_hook(self, heard: Heard) -> None:
        self._ringing.hear(heard, now())
