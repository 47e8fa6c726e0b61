"""A stand-in for Asterisk's AudioSocket application, which shares no code with our end."""

import asyncio
import re
import struct
import uuid
from contextlib import suppress

from scripts.rigs.gateway import Gateway
from voiceline.dsp.audio import from_pcm16, to_pcm16
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import AUDIBLE, Caller

PATIENCE = 240  # seconds for a whole call


def message(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def greeting(call_id=None):
    return message(0x01, uuid.UUID(call_id or str(uuid.uuid4())).bytes)


def port_of(server):
    """That of a `serving("--audiosocket", "127.0.0.1:0")`."""
    return int(re.search(r"audiosocket \S+:(\d+)", server.wait_for_log("answering audiosocket"))[1])


class Asterisk:
    """One call by a `Caller`, or one with these moves, who answers each frame with a frame.

    Keys go as "messages", as "tones" or as "both". With `dtx` nothing is sent in silence.
    """

    def __init__(
        self, *moves, call_id=None, keys="messages", dtx=False, line=None, seed=0, caller=None
    ):
        self.call_id = call_id or str(uuid.uuid4())
        self.frames = []
        """Each frame heard."""

        self.answered = asyncio.Event()
        self.ended = False
        """Whether the service sent the message that lets the dialplan go on."""

        self._caller = caller or Caller(moves, line or LineModel(), seed)
        self._keys, self._dtx = keys, dtx
        self._gateway = Gateway()

    def call(self, port):
        return asyncio.run(self.dial(port))

    async def dial(self, port, host="127.0.0.1"):
        """Returns itself once either end has hung up, or the connection is lost."""
        reader, writer = await asyncio.open_connection(host, port)
        writer.write(greeting(self.call_id))
        return await self.talk(reader, writer)

    async def talk(self, reader, writer):
        try:
            async with asyncio.timeout(PATIENCE):
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    await self._converse(reader, writer)
        finally:
            writer.close()
        return self

    async def _converse(self, reader, writer):
        while not self._caller.gone:
            kind, length = struct.unpack(">BH", await reader.readexactly(3))
            if kind == 0x00:
                self.ended = True
                return
            assert (kind, length) == (0x10, 320), "Asterisk would drop the call"
            frame = from_pcm16(await reader.readexactly(length))
            self.frames.append(frame)
            self.answered.set()
            writer.write(self._reply(self._caller.exchange(frame)))

    def _reply(self, spoken):
        keys, rest = self._gateway.split(spoken)
        data = b"".join(message(0x03, key.encode()) for key in keys if self._keys != "tones")
        if self._keys == "messages":
            spoken = rest
        return (
            data
            if self._dtx and spoken.std() < AUDIBLE / 5
            else data + message(0x10, to_pcm16(spoken))
        )
