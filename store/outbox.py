"""The entries of the call log that the webhook's receiver has yet to acknowledge."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, select

from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction
from voiceline.store.schema import outbox

LONGEST_WAIT = timedelta(minutes=5)


class Delivery(NamedTuple):
    verdict: Verdict
    serial: int
    attempts: int


def any_due(tx: Transaction, now: datetime) -> bool:
    return tx.sql.scalar(select(outbox.c.call).where(_due(now)).limit(1)) is not None


def take_due(tx: Transaction, now: datetime, lease: timedelta, limit: int) -> list[Delivery]:
    """Take those longest due. No node takes them again until the lease is over."""
    due = select(outbox.c.call, outbox.c.attempts).where(_due(now)).order_by(outbox.c.due_at)
    deliveries = []
    for serial, attempts in tx.sql.execute(
        due.limit(limit).with_for_update(skip_locked=True)
    ).all():
        if verdict := calls.at_serial(tx, serial):
            deliveries.append(Delivery(verdict, serial, attempts + 1))
            postpone(tx, deliveries[-1], now + lease)
    return deliveries


def postpone(tx: Transaction, delivery: Delivery, until: datetime) -> None:
    this = outbox.update().where(outbox.c.call == delivery.serial)
    tx.sql.execute(this.values(due_at=until, attempts=delivery.attempts))


def remove(tx: Transaction, delivery: Delivery) -> None:
    tx.sql.execute(outbox.delete().where(outbox.c.call == delivery.serial))


def count(tx: Transaction) -> int:
    return tx.sql.execute(select(func.count()).select_from(outbox)).scalar_one()


def _due(now: datetime) -> ColumnElement[bool]:
    """An entry due further off than any wait was written by a clock that has since gone back."""
    return or_(outbox.c.due_at <= now, outbox.c.due_at > now + 2 * LONGEST_WAIT)
