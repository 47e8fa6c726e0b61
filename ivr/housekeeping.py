"""Erases idle voiceprints and old recordings."""

import asyncio
import logging
from datetime import timedelta

from ivr.home import Home
from store import audit, upkeep
from store.errors import StoreError

log = logging.getLogger(__name__)

INTERVAL = 3600
"""Seconds between rounds."""

STRIDE = timedelta(days=1)
"""The most that one round believes time has moved, so that a wrong clock erases nothing."""


def expire(home: Home, actor: str = "expiry", *, trust_clock: bool = False) -> tuple[int, int]:
    """Give the numbers of voiceprints and of recordings erased."""
    settings, now = home.settings, home.now()
    with home.store.writing() as tx:
        if not trust_clock and (last := upkeep.aged_to(tx)):
            now = min(now, last + STRIDE)
        idle_since = now - timedelta(days=settings.voiceprint_idle_days)
        recorded_before = now - timedelta(days=settings.recording_days)
        idle, recordings = upkeep.expire(tx, now, idle_since, recorded_before)
        for customer in idle:
            audit.note(tx, actor, "expire", customer)
    if idle or recordings or trust_clock:
        home.store.scrub()
    return len(idle), recordings


async def keep_house(home: Home) -> None:
    """Run as a task, for as long as the service does."""
    while True:
        try:
            await asyncio.to_thread(expire, home)
        except StoreError as error:
            log.error("expiry failed, and will be tried again: %s", error)
        await asyncio.sleep(INTERVAL)
