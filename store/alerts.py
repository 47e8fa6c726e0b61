"""Alerts. Each points to its call for who and which number, so deleting a customer reaches it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import and_, func, or_, select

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

    over_at: datetime | None
    """When a line that was down came back."""

    closed_at: datetime | None
    closed_by: str | None
    note: str | None

    def as_json(self) -> dict[str, Any]:
        return {
            name: value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value
            for name, value in self._asdict().items()
        }


_ITS_CALL = and_(calls.c.call == alerts.c.call, calls.c.at == alerts.c.call_at)
_OPEN = alerts.c.closed_at.is_(None)
_CUSTOMER = func.coalesce(alerts.c.customer, calls.c.customer)
_CALLER = func.coalesce(alerts.c.caller_id, calls.c.caller_id)
_ALL = select(
    *alerts.c["serial", "at", "kind", "detail", "line", "call"],
    _CUSTOMER,
    _CALLER,
    *alerts.c["other_customer", "over_at", "closed_at", "closed_by", "note"],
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


def recent(
    tx: Transaction, limit: int, before: int | None = None, *, only_open: bool = False
) -> list[Alert]:
    """Newest first, from the one before the given serial."""
    query = _ALL.order_by(alerts.c.serial.desc()).limit(limit)
    if only_open:
        query = query.where(_OPEN)
    if before is not None:
        query = query.where(alerts.c.serial < before)
    return [Alert._make(row) for row in tx.sql.execute(query)]


def about(tx: Transaction, verdicts: Sequence[Verdict], since: datetime) -> list[Alert]:
    """Newest first: those raised since then about the calls' IDs or numbers.

    One about an ID is given for as long as it is open, however old it is.
    """
    ids = {verdict.customer for verdict in verdicts if verdict.customer}
    numbers = {verdict.caller_id for verdict in verdicts if verdict.caller_id}
    theirs, recent = or_(_CUSTOMER.in_(ids), alerts.c.other_customer.in_(ids)), alerts.c.at >= since
    query = _ALL.where(or_(_OPEN, recent), or_(theirs, and_(recent, _CALLER.in_(numbers))))
    return [*map(Alert._make, tx.sql.execute(query.order_by(alerts.c.serial.desc())))]


def count_open(tx: Transaction) -> int:
    return tx.sql.execute(select(func.count()).where(_OPEN)).scalar_one()


def close(tx: Transaction, first: int, last: int, by: str, note: str, now: datetime) -> list[int]:
    """Give the serials, from `first` to `last`, of those that were open."""
    change = alerts.update().where(_OPEN, alerts.c.serial.between(first, last))
    change = change.values(closed_at=now, closed_by=by, note=note)
    return sorted(tx.sql.scalars(change.returning(alerts.c.serial)))


def set_over(tx: Transaction, kind: str, line: str, now: datetime) -> None:
    lasting = alerts.c.kind == kind, alerts.c.line == line, alerts.c.over_at.is_(None)
    tx.sql.execute(alerts.update().where(*lasting).values(over_at=now))


def counts(tx: Transaction) -> dict[str, int]:
    """By kind."""
    return dict(tx.sql.execute(select(alerts.c.kind, func.count()).group_by(alerts.c.kind)).all())
