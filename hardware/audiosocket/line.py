"""Listens for Asterisk, which connects once for each call."""

import asyncio
import logging
import socket
from contextlib import ExitStack

from voiceline.hardware.audiosocket.connection import AudioSocketConnection
from voiceline.hardware.audiosocket.protocol import GREETING_SIZE, GarbledError, call_id_of
from voiceline.hardware.audiosocket.settings import AudioSocketSettings
from voiceline.hardware.errors import LineError
from voiceline.hardware.line import Line, Ring
from voiceline.hardware.network import Ticker
from voiceline.hardware.settings import Address

log = logging.getLogger(__name__)

GREETING_WAIT = 5.0
"""Seconds that a peer has to name its call."""

MOST_WAITING = 512
"""Connections that have yet to name their call. One more ends the oldest."""


class AudioSocketLine(Line):
    def __init__(self, settings: AudioSocketSettings) -> None:
        self.address = Address.parse(settings.listen or "")
        self.name = f"audiosocket {self.address}"
        self._settings = settings
        self._ticker = Ticker()
        self._waiting: list[asyncio.Task[None]] = []

    async def open(self, ring: Ring) -> None:
        try:
            self._listener = socket.create_server(
                self.address, family=self.address.family, backlog=MOST_WAITING
            )
        except OSError as error:
            raise LineError(f"cannot listen on {self.name}: {error.strerror}") from None
        self._listener.setblocking(False)
        self.address = self.address._replace(port=self._listener.getsockname()[1])
        self.name, self.status = f"audiosocket {self.address}", "ready"
        self._accepting = asyncio.create_task(self._accept(ring))

    async def close(self) -> None:
        tasks = [self._accepting, *self._waiting]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self._listener.close()
        self.status = "closed"

    async def _accept(self, ring: Ring) -> None:
        while True:
            try:
                peer, (host, *_) = await asyncio.get_running_loop().sock_accept(self._listener)
            except OSError as error:
                log.error("%s cannot take a call: %s", self.name, error.strerror)
                await asyncio.sleep(1)
                continue
            if self._settings.admits(host):
                self._waiting.append(task := asyncio.create_task(self._greet(peer, host, ring)))
                task.add_done_callback(self._waiting.remove)
            else:
                log.warning("refused %s, which is not among audiosocket.peers", host)
                peer.close()
            await asyncio.sleep(0)  # a run of connections must not hold up the tick
            if len(self._waiting) > MOST_WAITING:
                self._waiting[0].cancel()

    async def _greet(self, peer: socket.socket, host: str, ring: Ring) -> None:
        with ExitStack() as unless_answered:
            unless_answered.enter_context(peer)
            try:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                call_id = call_id_of(await asyncio.wait_for(_greeting(peer), GREETING_WAIT))
            except (OSError, GarbledError) as error:
                log.warning("dropped %s: %s", host, str(error) or "it named no call in time")
                return
            unless_answered.pop_all()
        connection = AudioSocketConnection(self._ticker, peer, call_id)
        connection.routes = dict.fromkeys(self._settings.routes, "the dialplan")
        connection.languages = self._settings.languages
        ring(connection)


async def _greeting(peer: socket.socket) -> bytes:
    loop, data = asyncio.get_running_loop(), b""
    while len(data) < GREETING_SIZE:
        more = await loop.sock_recv(peer, GREETING_SIZE - len(data))
        if not more:
            break
        data += more
    return data
