"""What `serve` runs, from its start to the signal that stops it."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from ivr.access import Access
from ivr.call import Call
from ivr.home import Home
from ivr.housekeeping import keep_house
from ivr.lines import telephone_lines
from ivr.service import Service
from store.calls import Verdict

log = logging.getLogger(__name__)


async def serve_until_stopped(
    home: Home, report: Callable[[Verdict], None], *, invite: bool = False
) -> None:
    """With `invite`, a link to any console is printed. It is a secret, so it is never logged."""

    def report_ended(call: Call) -> None:
        if call.ended:
            report(call.verdict)

    service = Service(home)
    service.watchers.append(report_ended)
    lines, web = list(telephone_lines(home.settings)), None
    if home.settings.web.listen or not lines:
        from ivr.web.line import WebLine

        # First to open and so last to close: a PBX asks it about the calls on other lines.
        lines.insert(0, web := WebLine(service, report))
    stop = stop_signal()
    async with chores(home), service.running(lines):
        if web and invite:
            link = web.settings.link(Access(home, "serve").add_link("operator"))
            print(f"Open the console with this one-time link:\n\n    {link}\n", flush=True)
        elif web:
            log.info("for a link to the console: voiceline sign-in --web %s", web.settings.listen)
        await stop.wait()


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for signum in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    return stop


@asynccontextmanager
async def chores(home: Home) -> AsyncIterator[None]:
    """What goes on beside the calls: expiry, and the webhook."""
    async with AsyncExitStack() as stack:
        stack.callback(asyncio.create_task(keep_house(home)).cancel)
        if home.settings.webhook:
            from ivr.web.webhook import Webhook

            await stack.enter_async_context(Webhook(home, home.settings.webhook).running())
        yield
