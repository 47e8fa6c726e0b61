"""What runs beside the calls of `serve` and `kiosk`, and the signal that stops them."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from voiceline.ivr.admin.expiry import expire_hourly
from voiceline.ivr.home import Home


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for signum in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    return stop


@asynccontextmanager
async def chores(home: Home) -> AsyncIterator[None]:
    """What goes on beside the calls: expiry, and the webhook."""
    async with AsyncExitStack() as stack:
        stack.callback(asyncio.create_task(expire_hourly(home)).cancel)
        if settings := home.settings.webhook:
            from voiceline.ivr.admin.webhook import Webhook

            for url, alerts in (settings.url, False), (settings.alerts_url, True):
                if url:
                    await stack.enter_async_context(
                        Webhook(home, settings, alerts=alerts).running()
                    )
        yield
