"""What `serve` runs, from its start to the signal that stops it."""

import asyncio
import signal
from collections.abc import Callable

from ivr.call import Call
from ivr.home import Home
from ivr.lines import telephone_lines
from ivr.service import Service
from store.calls import Verdict


async def serve_until_stopped(home: Home, report: Callable[[Verdict], None]) -> None:
    def report_ended(call: Call) -> None:
        if call.ended:
            report(call.verdict)

    service = Service(home)
    service.watchers.append(report_ended)
    lines = list(telephone_lines(home.settings))
    stop = asyncio.Event()
    for signum in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    async with service.running(lines):
        await stop.wait()
