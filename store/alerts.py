"""Alerts. Each points to its call for who and which number, so deleting a customer reaches it."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import and_, func, select

from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction
from voiceline.store.schema import alerts, calls


class Alert(NamedTuple):
    serial: int
    at: datetime
    alert: str
    """Its kind."""

    detail: str
    line: str | None
    call: str | None
    customer: str | None
    caller_id: str | None
    other_customer: str | None
    """Who has the same voice."""

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"at": self.at.isoformat(timespec="milliseconds")}


_ITS_CALL = and_(calls.c.call == alerts.c.call, calls.c.at == alerts.c.call_at)
_ALL = select(
    *alerts.c["serial", "at", "kind", "detail", "line", "call"],
    func.coalesce(alerts.c.customer, calls.c.customer),
    func.coalesce(alerts.c.caller_id, calls.c.caller_id),
    alerts.c.other_customer,
).outerjoin_from(alerts, calls, _ITS_CALL)


def add(
    tx: Transaction, kind: str, detail: str, now: datetime, about: Verdict | str | None, **own: Any
) -> int:
    """Give its serial. `about` is a call, or the name of a line. `own` has its own columns."""
    row: dict[str, Any] = {"at": now, "kind": kind, "detail": detail, "line": about, **own}
    if isinstance(about, Verdict):
        row |= {"line": about.line, "call": about.call, "call_at": about.at}
    serial: int = tx.sql.execute(alerts.insert().returning(alerts.c.serial), row).scalar_one()
    return serial


def at_serial(tx: Transaction, serial: int) -> Alert | None:
    row = tx.sql.execute(_ALL.where(alerts.c.serial == serial)).first()
    return Alert._make(row) if row else None


def call_of(tx: Transaction, serial: int) -> int | None:
    """The serial of an alert's call."""
    query = select(calls.c.serial).where(_ITS_CALL, alerts.c.serial == serial)
    call: int | None = tx.sql.scalar(query)
    return call


def recent(tx: Transaction, limit: int, before: int | None = None) -> list[Alert]:
    """Newest first, from the one before the given serial."""
    query = _ALL.order_by(alerts.c.serial.desc()).limit(limit)
    if before is not None:
        query = query.where(alerts.c.serial < before)
    return [Alert._make(row) for row in tx.sql.execute(query)]


def counts(tx: Transaction) -> dict[str, int]:
    """By kind."""
    return dict(tx.sql.execute(select(alerts.c.kind, func.count()).group_by(alerts.c.kind)).all())
