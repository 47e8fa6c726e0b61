"""Lock-out by ID: five failures earn a wait, which each further failure doubles."""

from datetime import datetime, timedelta

from voiceline.store import customers
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction

FREE_FAILURES = 5
FIRST_WAIT = timedelta(seconds=30)


def is_locked(locked_until: datetime | None, now: datetime) -> bool:
    return locked_until is not None and now < locked_until


def count_failure(tx: Transaction, customer: str, standing: Standing, now: datetime) -> bool:
    """Give whether it began a wait. A try during a lock-out does not lengthen that."""
    failures = standing.failures + (not is_locked(standing.locked_until, now))
    until = None
    if failures >= FREE_FAILURES:
        until = now + FIRST_WAIT * 2 ** (failures - FREE_FAILURES)
        if standing.locked_until and failures == standing.failures:
            until = min(until, standing.locked_until)  # shorter only if the clock was set back
    customers.update(tx, customer, failures=failures, locked_until=until)
    return until is not None and failures > standing.failures


def clear(tx: Transaction, customer: str, **also: datetime) -> None:
    customers.update(tx, customer, failures=0, locked_until=None, **also)
