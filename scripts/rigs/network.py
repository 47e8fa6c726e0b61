"""A network of a test's own, and a way to see what a line delivers."""

import asyncio
import ctypes
import subprocess
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from scripts.rigs.needs import need, need_program
from voiceline.dsp.audio import Samples, silence
from voiceline.hardware.events import HungUp, Key, Played

PATIENCE = 80  # seconds for a whole call
OTHER_HOST = "192.0.2.1"
_CLONE_NEWNET = 0x40000000


@contextmanager
def private_network():
    """Move this thread, and all that it starts, to where there is nothing but loopback.

    Every port is free there, and `OTHER_HOST` is an address of it that is not a loopback one.
    """
    ip, libc = need_program("ip"), ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open("rb") as before:
        need(libc.unshare(_CLONE_NEWNET) == 0, "the right to make a network namespace")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            subprocess.run([ip, "address", "add", OTHER_HOST, "dev", "lo"], check=True)
            yield
        finally:
            libc.setns(before.fileno(), _CLONE_NEWNET)


@asynccontextmanager
async def opened(line):
    """Gives the queue of the line's rings."""
    rings = asyncio.Queue()
    async with asyncio.timeout(PATIENCE):
        await line.open(rings.put_nowait)
        try:
            yield rings
        finally:
            await line.close()


@dataclass
class Delivered:
    keys: str = ""
    audio: Samples = field(default_factory=lambda: silence(0))
    played: int = 0
    reason: str | None = None
    transfer: str | None = None


async def listen(connection, until=lambda delivered: False, *, route=None):
    """Take what an answered connection delivers until the call ends or `until`, then hang up."""
    delivered = Delivered()
    while not delivered.reason and not until(delivered):
        match event := await connection.receive():
            case Key(key):
                delivered.keys += key
            case Played():
                delivered.played += 1
            case HungUp(reason):
                delivered.reason = reason
            case _:
                delivered.audio = np.concatenate([delivered.audio, event])
    if route:
        delivered.transfer = await connection.transfer(route)
    await connection.hang_up()
    return delivered
