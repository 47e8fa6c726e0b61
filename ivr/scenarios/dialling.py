"""Places a scenario's calls to a running service, and finds their verdicts in its call log."""

import asyncio
import secrets
import shlex
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from voiceline.hardware.settings import Address
from voiceline.hardware.simulation import audiosocket
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.dialects import CONEXANT
from voiceline.hardware.simulation.modem.exchange import Scenario
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.store import calls
from voiceline.store.calls import Verdict

Dial = Callable[[Caller], Awaitable[Verdict]]

LOG_WAIT = 2
"""Seconds that a service gets to log a call whose caller hung up."""


@asynccontextmanager
async def over_audiosocket(home: Home, address: Address, at_once: int) -> AsyncIterator[Dial]:
    lines = asyncio.Semaphore(at_once)

    async def dial(caller: Caller) -> Verdict:
        async with lines:
            call = await audiosocket.dial(address, caller)
        await asyncio.sleep(LOG_WAIT * caller.gone)
        with home.store.reading() as tx:
            return _found(home, calls.find(tx, call))

    yield dial


@asynccontextmanager
async def over_modems(home: Home, ports: Sequence[Path]) -> AsyncIterator[Dial]:
    """Each port is an emulated modem, which carries one call at a time."""
    free = asyncio.Queue[Emulator]()

    async def dial(caller: Caller) -> Verdict:
        modem, number = await free.get(), f"555{secrets.randbelow(10**9):09}"
        began = home.now()
        await modem.call(Scenario(caller, number))
        free.put_nowait(modem)
        with home.store.reading() as tx:
            ours = (v for v in calls.search(tx, since=began) if v.caller_id == number)
            return _found(home, next(ours, None))

    async with AsyncExitStack() as stack:
        for port in ports:
            free.put_nowait(await stack.enter_async_context(Emulator(port, CONEXANT)))
        options = shlex.join(word for port in ports for word in ("--modem", str(port)))
        print(f"Waiting for: voiceline serve {options}", file=sys.stderr, flush=True)
        yield dial


def _found(home: Home, verdict: Verdict | None) -> Verdict:
    if verdict is None:
        raise InputError(f"the call is not in the log of {home.path}: is that the service's home?")
    return verdict
