"""The call log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, tuple_

from voiceline.store.database import Transaction
from voiceline.store.schema import calls


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """How a call, or a claim made with a file, came out: one entry of the log."""

    customer: str | None = None
    """The ID as keyed, known or not."""

    decision: Literal["accept", "defer", "reject", "retry", "incomplete", "enrolled"] = "incomplete"
    reason: str = "hung_up"
    score: float | None = None
    threshold: float | None = None
    factors: tuple[str, ...] = ()
    """What was checked: `phrase`, `digits` and `pin`."""

    unusable: str | None = None
    """Of a claim with files that is to be retried: which to replace, `phrase` or `digits`."""

    kind: Literal["verify", "enrol"] = "verify"
    takes: int = 0
    call: str
    line: str
    caller_id: str | None = None
    at: datetime
    latency: float | None = None
    """Seconds spent judging the last take."""

    transfer: str | None = None
    """How sending the caller on went, if that was tried."""

    serial: int | None = None
    """Its place in the log, once it is there."""

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    def __bool__(self) -> bool:
        """So that `if verifier.verify(...):` lets in only those who were accepted."""
        return self.accepted

    def as_json(self) -> dict[str, Any]:
        at = self.at.isoformat(timespec="milliseconds")
        return vars(self) | {"factors": list(self.factors), "at": at}


_ADD = calls.insert().returning(calls.c.serial)
# By its call too, because a restored backup gives out serials again.
_UPDATE = calls.update().where(
    calls.c.serial == bindparam("this"), calls.c.call == bindparam("this_call")
)
_FIND = select(calls).where(calls.c.call == bindparam("call")).order_by(calls.c.serial.desc())
_OUTCOME = calls.c.decision, calls.c.reason, calls.c.line


def save(tx: Transaction, verdict: Verdict) -> int:
    """Write a new entry, or write over the call's earlier one, and give its serial."""
    columns, this = _columns(verdict), {"this": verdict.serial, "this_call": verdict.call}
    if verdict.serial is not None and tx.sql.execute(_UPDATE, columns | this).rowcount:
        serial = verdict.serial
    else:
        serial = tx.sql.execute(_ADD, columns).scalar_one()
    if verdict.accepted:  # if the commit gets no answer, the caller hears a fault
        tx.corrections.append(partial(_log_fault, {"this": serial, "this_call": verdict.call}))
    return serial


def set_transfer(tx: Transaction, verdict: Verdict) -> None:
    """That column alone, since the customer may have been deleted during the transfer."""
    this = {"this": verdict.serial, "this_call": verdict.call}
    tx.sql.execute(_UPDATE, this | {"transfer": verdict.transfer})


def _log_fault(entry: dict[str, Any], sql: Connection) -> None:
    sql.execute(_UPDATE, entry | {"decision": "incomplete", "reason": "fault"})


def find(tx: Transaction, call: str) -> Verdict | None:
    """The verdict under a call ID. If a PBX gave it to two calls, neither's is given for the other.

    Twilio's ID stays with one caller, who may be sent back to try again, so there the last counts.
    """
    found = [Verdict(**row._asdict()) for row in tx.sql.execute(_FIND.limit(2), {"call": call})]
    if len(found) > 1 and any(each.line != "twilio" for each in found):
        return Verdict(call=call, line=found[0].line, at=found[0].at, reason="repeated_id")
    return found[0] if found else None


def count(tx: Transaction) -> int:
    return tx.sql.execute(select(func.count()).select_from(calls)).scalar_one()


def at_serial(tx: Transaction, serial: int) -> Verdict | None:
    row = tx.sql.execute(select(calls).where(calls.c.serial == serial)).first()
    return Verdict(**row._asdict()) if row else None


def search(
    tx: Transaction,
    *,
    customer: str | None = None,
    caller: str | None = None,
    decision: str | None = None,
    reason: str | None = None,
    line: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Verdict]:
    """Newest first, from the entry after that with the serial `before`. None means any."""
    given = [(n, value) for n, value in enumerate((decision, reason, line)) if value is not None]
    wanted: list[ColumnElement[bool]] = []
    if customer is not None:
        wanted.append(calls.c.customer == customer)
    if caller is not None:
        bare = bare_number(caller)
        wanted.append(calls.c.caller_id.in_({caller, bare, f"+{bare}"}))
    if wanted:
        # Adding nothing to a column keeps SQLite off its index, and on one of those above.
        wanted += (_OUTCOME[n] + "" == v for n, v in given)
    elif given:
        # With all three named, the index finds even the rarest without a scan of the log.
        found = [known for known in outcomes(tx) if all(known[n] == v for n, v in given)]
        if not found:
            return []
        wanted = [column.in_({known[n] for known in found}) for n, column in enumerate(_OUTCOME)]
    if since:
        wanted.append(calls.c.at >= since)
    # Only the tighter end is given, since the index would start from just one of the two.
    previous = at_serial(tx, before) if until and before else None
    if until and (previous is None or previous.at >= until):
        wanted.append(calls.c.at < until)
    elif before is not None:
        last = select(calls.c.at, calls.c.serial).where(calls.c.serial == before).correlate(None)
        wanted.append(tuple_(calls.c.at, calls.c.serial) < last.scalar_subquery())
    query = select(calls).where(*wanted).order_by(calls.c.at.desc(), calls.c.serial.desc())
    names = calls.c.keys()
    rows = tx.sql.execute(query.limit(limit))
    return [Verdict(**dict(zip(names, row, strict=True))) for row in rows]


def bare_number(number: str) -> str:
    """Without the plus, spaces and signs with which people write one."""
    return re.sub(r"[\s+().-]", "", number)


def outcomes(tx: Transaction, *known: str) -> Iterator[tuple[str, ...]]:
    """Each decision, reason and line that occur together, found by hopping along their index."""
    if len(known) == len(_OUTCOME):
        yield known
        return
    column, value = _OUTCOME[len(known)], ""
    under = (earlier == value for earlier, value in zip(_OUTCOME, known, strict=False))
    following = select(func.min(column)).where(*under, column > bindparam("last"))
    while value := tx.sql.scalar(following, {"last": value}):
        yield from outcomes(tx, *known, value)


def _columns(verdict: Verdict) -> dict[str, Any]:
    return {name: value for name, value in vars(verdict).items() if name != "serial"}
