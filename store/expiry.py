"""Erasing what is too old."""

from datetime import datetime

from sqlalchemy import func, select

from voiceline.store import fingerprints
from voiceline.store.database import Transaction
from voiceline.store.erasures import erase_enrolment
from voiceline.store.schema import (
    alerts,
    calls,
    challenges,
    codes,
    customers,
    installation,
    recordings,
    voiceprints,
)

_BATCH = 2000


def expired_until(tx: Transaction) -> datetime | None:
    """When expiry last ran or, if it never has, the last enrolment."""
    last: datetime | None = tx.sql.scalar(select(installation.c.expired_until).with_for_update())
    return last or tx.sql.scalar(select(func.max(voiceprints.c.enrolled_at)))


def set_expired_until(tx: Transaction, moment: datetime) -> None:
    tx.sql.execute(installation.update().values(expired_until=moment))


def expire(
    tx: Transaction, now: datetime, idle_since: datetime, recorded_before: datetime
) -> tuple[list[str], int]:
    """Erase what is too old; give those who lost a voiceprint, and a count of recordings."""
    last_accepted = func.coalesce(customers.c.accepted_at, voiceprints.c.enrolled_at)
    idle = tx.sql.scalars(
        select(customers.c.id)
        .join(voiceprints)
        .where(voiceprints.c.enrolled_at < idle_since, last_accepted < idle_since)
        .with_for_update(of=customers)
    ).all()
    for customer in idle:
        erase_enrolment(tx, customer)
        fingerprints.forget_all(tx, customer)
        tx.sql.execute(challenges.delete().where(challenges.c.customer == customer))
    erased = tx.sql.execute(recordings.delete().where(recordings.c.at < recorded_before)).rowcount
    tx.sql.execute(codes.delete().where(codes.c.expires_at < now))
    return list(idle), erased


def trim_logs(tx: Transaction, before: datetime) -> int:
    """Erase some of the calls and alerts from before a time, and give how many.

    The newest of each stays, naming nobody, or SQLite would give out the serials again.
    """
    erased = 0
    for log in calls, alerts:
        newest = log.c.serial == select(func.max(log.c.serial)).correlate(None).scalar_subquery()
        old = select(log.c.serial).where(log.c.at < before, ~newest).limit(_BATCH).correlate(None)
        erased += tx.sql.execute(log.delete().where(log.c.serial.in_(old))).rowcount
        personal = {"customer", "other_customer", "caller_id", "note"}.intersection(log.c.keys())
        tx.sql.execute(log.update().where(log.c.at < before, newest), dict.fromkeys(personal))
    return erased
