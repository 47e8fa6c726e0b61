"""Statistics of the call log. The database does the counting, so that no call waits on it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Double, case, func, or_, select, type_coerce

from voiceline.store.calls import outcomes
from voiceline.store.database import Transaction
from voiceline.store.schema import SINCE_ADDED, calls, customers


class Tally(NamedTuple):
    """A number of calls that were alike."""

    span: int
    kind: str
    decision: str
    reason: str
    takes: int
    calls: int


def start_of_newest(tx: Transaction, count: int, until: datetime) -> datetime | None:
    """When the last so many calls began, if there have been that many."""
    newest = select(calls.c.at).where(calls.c.at <= until).order_by(calls.c.at.desc())
    start: datetime | None = tx.sql.scalar(newest.offset(count - 1).limit(1))
    return start


def tallies(tx: Transaction, start: datetime, end: datetime, spans: int) -> list[Tally]:
    """Of a period cut into equal spans, which are numbered from 0."""
    ends = [(calls.c.at < start + (end - start) * (n + 1) / spans, n) for n in range(spans - 1)]
    span = case(*ends, else_=spans - 1).label("span")
    alike = select(span, *calls.c["kind", "decision", "reason", "takes"])
    period = alike.where(calls.c.at.between(start, end)).subquery()
    return [Tally(*row) for row in tx.sql.execute(select(period, func.count()).group_by(*period.c))]


def latencies(
    tx: Transaction, start: datetime, end: datetime, shares: Sequence[float]
) -> list[float]:
    """The seconds within which each share of a period's takes was judged; none if none was."""
    timed = calls.c.at.between(start, end), calls.c.latency.is_not(None)
    count = tx.sql.execute(select(func.count()).where(*timed)).scalar_one()
    slowest = select(calls.c.latency).where(*timed).order_by(calls.c.latency.desc()).limit(1)
    ranks = [int(count * (1 - share)) for share in shares]
    return [seconds for rank in ranks for seconds in tx.sql.scalars(slowest.offset(rank))]


class Visits(NamedTuple):
    """The calls under one ID that ended alike."""

    customer: str | None
    name: str
    decision: str
    reason: str
    calls: int
    first: datetime
    last: datetime

    def as_json(self) -> dict[str, Any]:
        entry = self._asdict()
        entry["first"] = entry["last"] = self.first.isoformat("T", "seconds")
        if self.calls > 1:
            entry["last"] = self.last.isoformat("T", "seconds")
        return entry


def decisions(tx: Transaction, start: datetime, end: datetime) -> dict[str, int]:
    """How many calls had each, counted in an index alone."""
    counts: Counter[str] = Counter()
    for outcome in outcomes(tx):
        query = select(func.count()).where(*_within(outcome, start, end))
        counts[outcome[0]] += tx.sql.execute(query).scalar_one()
    return dict(+counts)


def first_visits(
    tx: Transaction, start: datetime, end: datetime, zone: tzinfo | None, most: int
) -> list[Visits]:
    """Those of `visits` for the first so many IDs of each reason, without reading every call."""
    firsts: defaultdict[tuple[str, ...], list[tuple[datetime, str | None]]] = defaultdict(list)
    for outcome in outcomes(tx):
        query = select(calls.c.at, calls.c.customer).where(*_within(outcome, start, end))
        seen: dict[str | None, datetime] = {}
        with tx.sql.execute(query.order_by(calls.c.at).execution_options(yield_per=most)) as rows:
            for at, id in rows:
                seen.setdefault(id, at)
                if len(seen) == most:
                    break
        firsts[outcome[:2]] += ((at, id) for id, at in seen.items())
    found = []
    for (decision, reason), each in firsts.items():
        ids = [*dict.fromkeys(id for _, id in sorted(each, key=lambda first: first[0]))][:most]
        whose = or_(calls.c.customer.in_([*filter(None, ids)]), calls.c.customer.is_(None))
        # Adding nothing to a column keeps SQLite off its index, and on the customer's.
        why = calls.c.decision + "" == decision, calls.c.reason + "" == reason
        found += visits(tx, start, end, zone, whose, *why) if ids else []
    return sorted(found, key=lambda each: (each.first, each.customer or ""))


def _within(outcome: tuple[str, ...], start: datetime, end: datetime) -> list[ColumnElement[bool]]:
    named = zip(calls.c["decision", "reason", "line"], outcome, strict=True)
    return [*(column == value for column, value in named), calls.c.at >= start, calls.c.at < end]


def visits(
    tx: Transaction, start: datetime, end: datetime, zone: tzinfo | None, *only: ColumnElement[bool]
) -> list[Visits]:
    """Of the calls from `start` to just before `end`, in the order of the first of each."""
    at = type_coerce(calls.c.at, Double)
    theirs = (customers.c.id == calls.c.customer) & SINCE_ADDED
    name = func.coalesce(customers.c.former_name, customers.c.name)
    alike = calls.c.customer, calls.c.decision, calls.c.reason, name
    query = (
        select(*alike, func.count(), func.min(at), func.max(at))
        .outerjoin_from(calls, customers, theirs)
        .where(calls.c.at >= start, calls.c.at < end, *only)
        .group_by(*alike)
    )
    rows = tx.sql.execute(query.order_by(func.min(at), calls.c.customer)).all()

    @cache
    def zone_in(quarter: float) -> tzinfo | None:
        """The machine's own zone is slow to look up, and changes only on a quarter hour."""
        return zone or datetime.fromtimestamp(900 * quarter, UTC).astimezone().tzinfo

    def local(seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, zone_in(seconds // 900))

    return [
        Visits(id, name or "", decision, reason, count, local(first), local(last))
        for id, decision, reason, name, count, first, last in rows
    ]
