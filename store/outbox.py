"""The verdicts and the alerts that the webhook's receivers have yet to acknowledge."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, func, or_, select

from voiceline.store import alerts, calls, schema
from voiceline.store.database import Transaction

LONGEST_WAIT = timedelta(minutes=5)


class Delivery(NamedTuple):
    body: dict[str, Any]
    serial: int
    attempts: int


class Outbox:
    def __init__(
        self,
        serial: Column[int],
        find: Callable[[Transaction, int], calls.Verdict | alerts.Alert | None],
    ) -> None:
        """`serial` is the column that names what is to be sent, which `find` looks up."""
        self._serial, self._table, self._find = serial, serial.table, find

    def add(self, tx: Transaction, serial: int, now: datetime) -> None:
        row = {self._serial.name: serial, "due_at": now, "attempts": 0}
        tx.sql.execute(self._table.insert(), row)

    def any_due(self, tx: Transaction, now: datetime) -> bool:
        return tx.sql.scalar(select(self._serial).where(self._due(now)).limit(1)) is not None

    def take_due(
        self, tx: Transaction, now: datetime, lease: timedelta, limit: int
    ) -> list[Delivery]:
        """Take those longest due. No node takes them again until the lease is over."""
        due = select(self._serial, self._table.c.attempts).where(self._due(now))
        longest = due.order_by(self._table.c.due_at).limit(limit)
        deliveries = []
        for serial, attempts in tx.sql.execute(longest.with_for_update(skip_locked=True)).all():
            if (found := self._find(tx, serial)) is not None:
                deliveries.append(Delivery(found.as_json(), serial, attempts + 1))
                self.postpone(tx, deliveries[-1], now + lease)
        return deliveries

    def postpone(self, tx: Transaction, delivery: Delivery, until: datetime) -> None:
        this = self._table.update().where(self._serial == delivery.serial)
        tx.sql.execute(this.values(due_at=until, attempts=delivery.attempts))

    def remove(self, tx: Transaction, delivery: Delivery) -> None:
        tx.sql.execute(self._table.delete().where(self._serial == delivery.serial))

    def count(self, tx: Transaction) -> int:
        return tx.sql.execute(select(func.count()).select_from(self._table)).scalar_one()

    def _due(self, now: datetime) -> ColumnElement[bool]:
        """One that is due further off than any wait was written by a clock since set back."""
        due_at = self._table.c.due_at
        return or_(due_at <= now, due_at > now + 2 * LONGEST_WAIT)


outbox = Outbox(schema.outbox.c.call, calls.at_serial)
alert_outbox = Outbox(schema.alert_outbox.c.alert, alerts.at_serial)
