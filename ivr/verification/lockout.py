"""Failures, and the lock-out by ID: five earn a wait, which each further one doubles."""

from dataclasses import replace
from datetime import datetime, timedelta

from voiceline.ivr.verification.attempt import Attempt
from voiceline.store import customers
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction

FREE_FAILURES = 5
FIRST_WAIT = timedelta(seconds=30)


def is_locked(locked_until: datetime | None, now: datetime) -> bool:
    return locked_until is not None and now < locked_until


def count_failure(
    tx: Transaction, attempt: Attempt, against: Standing | None, now: datetime
) -> Attempt:
    """Every failure is counted here, whether or not its ID exists, so alerts treat all IDs alike.

    It adds to a lock-out only if there is a customer to count it `against`, who is not yet locked.
    """
    if against is None:
        return replace(attempt, counted=True)
    failures = against.failures + (not is_locked(against.locked_until, now))
    until = None
    if failures >= FREE_FAILURES:
        until = now + FIRST_WAIT * 2 ** (failures - FREE_FAILURES)
        if against.locked_until and failures == against.failures:
            until = min(until, against.locked_until)  # shorter only if the clock was set back
    customers.update(tx, attempt.customer, failures=failures, locked_until=until)
    began_wait = until is not None and failures > against.failures
    return replace(attempt, counted=True, locked_out=attempt.locked_out or began_wait)


def clear(tx: Transaction, customer: str, **also: datetime) -> None:
    customers.update(tx, customer, failures=0, locked_until=None, **also)
