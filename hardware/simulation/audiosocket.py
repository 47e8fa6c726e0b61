"""Puts a simulated caller through to a running service over AudioSocket."""

import asyncio
from contextlib import closing, suppress
from uuid import uuid4

from voiceline.dsp.audio import from_pcm16, to_pcm16
from voiceline.hardware.audiosocket.protocol import AUDIO, CALL_ID, MessageParser, pack
from voiceline.hardware.errors import LineError
from voiceline.hardware.settings import Address
from voiceline.hardware.simulation.caller import Caller

PATIENCE = 30
"""Seconds for which the service may send nothing."""


async def dial(address: Address, caller: Caller) -> str:
    """Give the call's ID once either end has hung up. The caller keeps to the service's pace."""
    call_id, parser = uuid4(), MessageParser()
    try:
        reader, writer = await asyncio.open_connection(*address)
    except OSError as error:
        raise LineError(f"nothing answers AudioSocket at {address}: {error}") from None
    with closing(writer), suppress(ConnectionError, TimeoutError):
        writer.write(pack(CALL_ID, call_id.bytes))
        while not caller.gone and (data := await asyncio.wait_for(reader.read(4096), PATIENCE)):
            for kind, payload in parser.feed(data):
                if kind != AUDIO:
                    return str(call_id)
                writer.write(pack(AUDIO, to_pcm16(caller.exchange(from_pcm16(payload)))))
    return str(call_id)
