"""The call log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, select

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
        return _columns(self) | {"at": self.at.isoformat(timespec="milliseconds")}


_ADD = calls.insert().returning(calls.c.serial)
_UPDATE = calls.update().where(calls.c.serial == bindparam("this"))
_NEWEST_FIRST = select(calls).order_by(calls.c.serial.desc())


def save(tx: Transaction, verdict: Verdict) -> int:
    """Write a new entry, or write over the call's earlier one, and give its serial."""
    if verdict.serial is None:
        serial: int = tx.sql.execute(_ADD, _columns(verdict)).scalar_one()
        return serial
    tx.sql.execute(_UPDATE, _columns(verdict) | {"this": verdict.serial})
    return verdict.serial


def announce(tx: Transaction, serial: int, now: datetime) -> None:
    """Queue an entry for the webhook."""
    tx.sql.execute(outbox.insert().values(call=serial, due_at=now, attempts=0))


def find(tx: Transaction, call: str) -> Verdict | None:
    """The newest entry with this call ID, which a PBX may have used before."""
    row = tx.sql.execute(_NEWEST_FIRST.where(calls.c.call == call).limit(1)).first()
    return Verdict(**row._asdict()) if row else None


def at_serial(tx: Transaction, serial: int) -> Verdict | None:
    row = tx.sql.execute(select(calls).where(calls.c.serial == serial)).first()
    return Verdict(**row._asdict()) if row else None


def search(
    tx: Transaction, *, customer: str | None = None, limit: int | None = None
) -> list[Verdict]:
    """Newest first."""
    query = _NEWEST_FIRST.limit(limit)
    if customer is not None:
        query = query.where(calls.c.customer == customer)
    return [Verdict(**row._asdict()) for row in tx.sql.execute(query)]


def _columns(verdict: Verdict) -> dict[str, Any]:
    return {name: value for name, value in vars(verdict).items() if name != "serial"}
