"""Erases idle voiceprints, and old recordings, calls and alerts."""

import asyncio
import logging
import time
from datetime import timedelta

from voiceline.ivr.home import Home
from voiceline.store import audit, expiry
from voiceline.store.errors import StoreError

log = logging.getLogger(__name__)

INTERVAL = 3600
"""Seconds between rounds."""

FIRST_WAIT = 60
"""Seconds before the first round, so that the clock is set and a crash loop never reaches it."""

LONGEST_STEP = timedelta(days=1)
"""The most time that one round assumes has passed, so that a wrong clock erases nothing."""

_BREATH = 0.05


def expire(home: Home, actor: str = "expiry", *, trust_clock: bool = False) -> tuple[int, int]:
    """Give the numbers of voiceprints and of recordings erased."""
    settings, now = home.settings, home.now()
    with home.store.writing(long=True) as tx:
        last = None if trust_clock else expiry.expired_until(tx)
        now = min(now, last + LONGEST_STEP) if last else now
        expiry.set_expired_until(tx, max(now, last or now))
        idle_since = now - timedelta(days=settings.voiceprint_idle_days)
        recorded_before = now - timedelta(days=settings.recording_days)
        idle, recordings = expiry.expire(tx, now, idle_since, recorded_before)
        for customer in idle:
            audit.note(tx, actor, "expire", customer)
        # The overwriting that follows one of these may have been delayed or killed.
        recent = (last or now) - LONGEST_STEP
        again = audit.count(tx, "delete", "restore", "rotate key", since=recent)
    while settings.log_days:  # in short transactions, so that no call waits for a year's worth
        with home.store.writing() as tx:
            if not expiry.trim_logs(tx, now - timedelta(settings.log_days)):
                break
        time.sleep(_BREATH)
    home.store.scrub(names=bool(again), long=True)
    return len(idle), recordings


async def expire_hourly(home: Home) -> None:
    """Run as a task, for as long as the service does."""
    await asyncio.sleep(FIRST_WAIT)
    while True:
        try:
            await asyncio.to_thread(expire, home)
        except StoreError as error:
            log.error("expiry failed, and will be tried again: %s", error)
        await asyncio.sleep(INTERVAL)
