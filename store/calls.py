"""The call log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, select, tuple_

from store.database import Transaction
from store.schema import calls, outbox


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """How a call, or a claim made with a file, came out: one entry of the log."""

    customer: str | None = None
    """The ID as keyed, known or not."""

    decision: Literal["accept", "defer", "reject", "retry", "incomplete", "enrolled"] = "incomplete"
    reason: str = "hung_up"
    score: float | None = None
    threshold: float | None = None
    kind: Literal["verify", "enrol"] = "verify"
    takes: int = 0
    call: str
    line: str
    caller_id: str | None = None
    at: datetime
    latency: float | None = None
    """Seconds spent judging the last take."""

    serial: int | None = None
    """Its place in the log, once it is there."""

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"at": self.at.isoformat(timespec="milliseconds")}


_ADD = calls.insert().returning(calls.c.serial)
# By its call too, because a restored backup gives out serials again.
_UPDATE = calls.update().where(
    calls.c.serial == bindparam("this"), calls.c.call == bindparam("this_call")
)
_FIND = select(calls).where(calls.c.call == bindparam("call")).order_by(calls.c.serial.desc())
_NEWEST_FIRST = calls.c.at.desc(), calls.c.serial.desc()


def save(tx: Transaction, verdict: Verdict) -> int:
    """Write a new entry, or write over the call's earlier one, and give its serial."""
    columns, this = _columns(verdict), {"this": verdict.serial, "this_call": verdict.call}
    if verdict.serial is not None and tx.sql.execute(_UPDATE, columns | this).rowcount:
        return verdict.serial
    serial: int = tx.sql.execute(_ADD, columns).scalar_one()
    return serial


def announce(tx: Transaction, serial: int, now: datetime) -> None:
    """Queue an entry for the webhook."""
    tx.sql.execute(outbox.insert().values(call=serial, due_at=now, attempts=0))


def find(tx: Transaction, call: str) -> Verdict | None:
    """The newest entry with this call ID, which a PBX may have used before."""
    row = tx.sql.execute(_FIND.limit(1), {"call": call}).first()
    return Verdict(**row._asdict()) if row else None


def at_serial(tx: Transaction, serial: int) -> Verdict | None:
    row = tx.sql.execute(select(calls).where(calls.c.serial == serial)).first()
    return Verdict(**row._asdict()) if row else None


def search(
    tx: Transaction,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    before: int | None = None,
    limit: int | None = None,
    **equal: str | None,
) -> list[Verdict]:
    """Newest first, from the entry after that with the serial `before`.

    `equal` gives the values wanted of other columns, such as `customer`. None means any.
    """
    wanted = [calls.c[name] == value for name, value in equal.items() if value is not None]
    if since:
        wanted.append(calls.c.at >= since)
    if until:
        wanted.append(calls.c.at < until)
    if before is not None:
        last = select(calls.c.at, calls.c.serial).where(calls.c.serial == before).correlate(None)
        wanted.append(tuple_(calls.c.at, calls.c.serial) < last.scalar_subquery())
    query = select(calls).where(*wanted).order_by(*_NEWEST_FIRST).limit(limit)
    rows = tx.sql.execute(query)
    names = list(rows.keys())
    return [Verdict(**dict(zip(names, row, strict=True))) for row in rows]


def lines(tx: Transaction) -> list[str]:
    """The lines that recent calls came in on."""
    recent = select(calls.c.line).order_by(*_NEWEST_FIRST).limit(10_000).subquery()
    return sorted(tx.sql.scalars(select(recent.c.line).distinct()))


def _columns(verdict: Verdict) -> dict[str, Any]:
    return {name: value for name, value in vars(verdict).items() if name != "serial"}
