"""Customers, their lock-outs and their enrolment codes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, case, exists, func, or_, select

from voiceline.store.database import Transaction
from voiceline.store.erasures import erase_enrolment
from voiceline.store.folding import folded, search_words
from voiceline.store.schema import (
    alerts,
    calls,
    challenges,
    codes,
    customers,
    digit_templates,
    fingerprints,
    groups,
    pins,
    recordings,
    voiceprints,
)

BY_OPERATOR, BY_LIST = "operator", "list"
"""Who has suspended a customer. A staff list may lift only what a staff list did."""

RESTRICTING = {"suspended_by", "ends_at", "hours", "group"}
"""The columns that say when a customer may get in."""

Columns = dict[str, Any]
Exemption = Literal["declined", "unable"]
"""Why somebody does not use their voice: they declined consent, or they cannot."""

Only = Literal["not_enrolled", "no_digits", "no_pin", "failing", "suspended", "held", "exempt"]
"""Narrows a search. Those with no digits or no PIN have enrolled without them."""


class Customer(NamedTuple):
    id: str
    name: str
    note: str
    added_at: datetime
    failures: int
    locked_until: datetime | None
    accepted_at: datetime | None
    engine: str | None
    enrolled_at: datetime | None
    consent: str | None
    code_expires_at: datetime | None
    phrase: str | None
    has_digits: bool
    has_pin: bool
    suspended_by: str | None
    ends_at: datetime | None
    hours: str | None
    group: str | None
    group_hours: str | None
    former_name: str | None
    """While the ID is held, the name of the person whose voiceprint and calls it has."""

    email: str
    exempt: Exemption | None

    @property
    def held(self) -> bool:
        return self.former_name is not None


class Standing(NamedTuple):
    """What a claim needs to know of a customer. Failures are those since the last accept."""

    failures: int
    locked_until: datetime | None
    accepted_at: datetime | None
    enrolled_at: datetime | None
    engine: str | None
    has_digits: bool
    has_pin: bool
    began_enrolment: bool
    suspended_by: str | None = None
    ends_at: datetime | None = None
    hours: str | None = None
    """Their own, or else their group's."""

    held: bool = False
    last_fingerprint: int = 0
    """The serial of their newest."""

    exempt: Exemption | None = None


class Details(NamedTuple):
    """What a staff list is compared with."""

    id: str
    name: str
    note: str
    added_at: datetime
    suspended_by: str | None
    ends_at: datetime | None
    group: str | None
    former_name: str | None
    email: str
    listed_end: datetime | None
    exempt: Exemption | None
    has_enrolled: bool
    """Even if their voiceprint has gone since a call was accepted."""

    has_code: bool

    @property
    def held(self) -> bool:
        return self.former_name is not None


@dataclass(frozen=True)
class Code:
    digits: str
    issued_at: datetime
    expires_at: datetime


def _has(table: Table, *also: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(table.c.customer == customers.c.id, *also).correlate(customers)


_EVERYONE = (
    select(
        *customers.c["id", "name", "note", "added_at", "failures", "locked_until", "accepted_at"],
        voiceprints.c.engine,
        voiceprints.c.enrolled_at,
        voiceprints.c.consent,
        codes.c.expires_at,
        voiceprints.c.phrase,
        _has(digit_templates),
        _has(pins),
        *customers.c["suspended_by", "ends_at", "hours", "group"],
        groups.c.hours,
        *customers.c["former_name", "email", "exempt"],
    )
    .select_from(customers.outerjoin(voiceprints).outerjoin(codes).outerjoin(groups))
    .order_by(customers.c.id)
)
_HELD = customers.c.former_name.is_not(None)
_THIS = customers.c.id == bindparam("this")
_STANDING = (
    select(
        customers.c.failures,
        customers.c.locked_until,
        customers.c.accepted_at,
        voiceprints.c.enrolled_at,
        voiceprints.c.engine,
        _has(digit_templates),
        _has(pins),
        _has(codes, codes.c.begun),
        customers.c.suspended_by,
        customers.c.ends_at,
        func.coalesce(customers.c.hours, groups.c.hours),
        _HELD,
        select(func.coalesce(func.max(fingerprints.c.serial), 0))
        .where(fingerprints.c.customer == customers.c.id)
        .scalar_subquery(),
        customers.c.exempt,
    )
    .select_from(customers.outerjoin(voiceprints).outerjoin(groups))
    .where(_THIS)
)
_ONLY: dict[Only, ColumnElement[bool]] = {
    "not_enrolled": ~_has(voiceprints) & customers.c.exempt.is_(None),
    "no_digits": _has(voiceprints) & ~_has(digit_templates),
    "no_pin": _has(voiceprints) & ~_has(pins),
    "failing": customers.c.failures > 0,
    "suspended": customers.c.suspended_by.is_not(None),
    "held": _HELD,
    "exempt": customers.c.exempt.is_not(None),
}
_DETAILS = select(
    *customers.c[Details._fields[:-2]],
    _has(voiceprints) | customers.c.accepted_at.is_not(None),
    _has(codes),
).where(customers.c.id.in_(bindparam("ids", expanding=True)))
_BLANK = dict.fromkeys(("name", "note", "email"), "")
_LOCK = select(customers.c.id).where(_THIS).with_for_update()
_UPDATE = customers.update().where(_THIS)


def add(tx: Transaction, people: Iterable[tuple[str, str, str]], now: datetime) -> None:
    """Add customers, given as ID, name and note."""
    add_rows(tx, [{"id": id, "name": name, "note": note} for id, name, note in people], now)


def add_rows(tx: Transaction, rows: Sequence[Columns], now: datetime) -> None:
    """Add customers, each with the same columns besides any name, note and email."""
    if rows:
        insert = customers.insert().values(added_at=now, failures=0, **_stamp(rows[0], now))
        tx.sql.execute(insert, [_searchable(_BLANK | row) for row in rows])


def edit(tx: Transaction, changes: Mapping[str, Columns], now: datetime) -> None:
    """Set some columns of each of these customers."""
    alike: dict[tuple[str, ...], list[Columns]] = {}
    for id, columns in changes.items():
        alike.setdefault(tuple(columns), []).append(
            {"this": id, **_searchable(columns), **_stamp(columns, now)}
        )
    for rows in alike.values():
        tx.sql.execute(_UPDATE, rows)


def change_suspension(
    tx: Transaction, ids: Sequence[str], old: str | None, new: str | None, now: datetime
) -> None:
    """Only of those who are still as `old` says, so that no operator's word is undone."""
    if ids:
        unchanged = _UPDATE.where(customers.c.suspended_by == old)
        rows = [{"this": id} for id in ids]
        tx.sql.execute(unchanged.values(suspended_by=new, restricted_at=now), rows)


def _searchable(columns: Columns) -> Columns:
    return columns | {f"folded_{c}": folded(columns[c]) for c in ("name", "note") if c in columns}


def _stamp(columns: Columns, now: datetime) -> Columns:
    return {"restricted_at": now} if RESTRICTING & columns.keys() else {}


def details(tx: Transaction, ids: Sequence[str]) -> dict[str, Details]:
    """Of those of these IDs that belong to customers."""
    batches = ({"ids": ids[start : start + 5000]} for start in range(0, len(ids), 5000))
    return {
        row[0]: Details._make(row) for some in batches for row in tx.sql.execute(_DETAILS, some)
    }


def suspensions(tx: Transaction) -> dict[str, str | None]:
    """Every ID, in order, with who has suspended it."""
    query = select(customers.c.id, customers.c.suspended_by).order_by(customers.c.id)
    return dict(tx.sql.execute(query).all())


def yet_to_enrol(tx: Transaction, after: str, limit: int, also: Iterable[Only]) -> list[Customer]:
    """Those with no voiceprint, and `also` those who lack a factor."""
    lacking = or_(_ONLY["not_enrolled"], *(_ONLY[each] for each in also))
    query = _EVERYONE.where(lacking, ~_ONLY["exempt"], customers.c.id > after).limit(limit)
    return [Customer._make(row) for row in tx.sql.execute(query)]


def invite(tx: Transaction, ids: Sequence[str], now: datetime) -> set[str]:
    """Note that these are in a file of codes, and give those who never were before."""
    first = customers.update().where(customers.c.id.in_(ids), customers.c.invited_at.is_(None))
    return set(tx.sql.scalars(first.values(invited_at=now).returning(customers.c.id)))


def uptake(tx: Transaction, now: datetime) -> dict[str, int]:
    """Of those who are neither suspended nor past their end date, how many have enrolled."""
    state = func.coalesce(
        customers.c.exempt, case((_has(voiceprints), "enrolled"), else_="waiting")
    )
    current = (
        select(state.label("state"))
        .where(~_ONLY["suspended"], or_(customers.c.ends_at.is_(None), customers.c.ends_at > now))
        .subquery()
    )
    counts = tx.sql.execute(select(current.c.state, func.count()).group_by(current.c.state))
    return dict.fromkeys(("enrolled", "waiting", "declined", "unable"), 0) | dict(counts.all())


def find(tx: Transaction, id: str) -> Customer | None:
    row = tx.sql.execute(_EVERYONE.where(customers.c.id == id)).first()
    return Customer._make(row) if row else None


def search(
    tx: Transaction,
    words: str = "",
    limit: int | None = None,
    offset: int = 0,
    only: Only | None = None,
    group: str | None = None,
) -> list[Customer]:
    """In order of ID, except that the one whose ID was searched for comes first."""
    query = _EVERYONE.where(*_matching(words, only, group)).limit(limit).offset(offset)
    if id := words.strip():
        query = query.order_by(None).order_by(customers.c.id != id, customers.c.id)
    return [Customer._make(row) for row in tx.sql.execute(query)]


def count(
    tx: Transaction, words: str = "", only: Only | None = None, group: str | None = None
) -> int:
    query = select(func.count()).select_from(customers).where(*_matching(words, only, group))
    return tx.sql.execute(query).scalar_one()


def _matching(words: str, only: Only | None, group: str | None) -> list[ColumnElement[bool]]:
    texts = *map(func.lower, customers.c["id", "email"]), *customers.c["folded_name", "folded_note"]
    each = [or_(*(t.contains(w, autoescape=True) for t in texts)) for w in search_words(words)]
    each += [customers.c.group == group] if group else []
    return [*each, _ONLY[only]] if only else each


def standing(tx: Transaction, id: str) -> Standing | None:
    row = tx.sql.execute(_STANDING, {"this": id}).first()
    return Standing._make(row) if row else None


def lock(tx: Transaction, id: str) -> Standing | None:
    """A customer's standing, keeping other writers off them until the transaction ends."""
    if tx.sql.dialect.name == "postgresql":
        # Apart from the query, which would else see the other tables as they were before its wait.
        tx.sql.execute(_LOCK, {"this": id})
    return standing(tx, id)


def update(tx: Transaction, id: str, **values: Any) -> None:
    tx.sql.execute(_UPDATE, {"this": id, **_searchable(values)})


def forget_takes(tx: Transaction, id: str) -> None:
    for table in recordings, fingerprints, challenges:
        tx.sql.execute(table.delete().where(table.c.customer == id))


def start_afresh(tx: Transaction, id: str, now: datetime) -> None:
    """Make an ID a newcomer's, who has its name and restrictions but nothing else."""
    forget_takes(tx, id)
    unknown = dict.fromkeys(("accepted_at", "former_name", "exempt", "invited_at"))
    update(tx, id, added_at=now, note="", email="", **unknown)


def delete(tx: Transaction, id: str) -> None:
    """Remove a customer and all that is theirs. Their calls stay in the log, naming nobody."""
    erase_enrolment(tx, id)
    tx.sql.execute(recordings.delete().where(recordings.c.customer == id))
    their_call = alerts.c.call.in_(select(calls.c.call).where(calls.c.customer == id))
    about_them = their_call | (alerts.c.customer == id) | (alerts.c.other_customer == id)
    tx.sql.execute(alerts.update().where(about_them).values(note=None))
    tx.sql.execute(
        calls.update().where(calls.c.customer == id).values(customer=None, caller_id=None)
    )
    for column in alerts.c["customer", "other_customer"]:
        tx.sql.execute(alerts.update().where(column == id).values({column: None}))
    tx.sql.execute(customers.delete().where(customers.c.id == id))


def set_codes(tx: Transaction, new: Mapping[str, Code]) -> None:
    rows = [
        {"customer": id, "issued_at": code.issued_at, "expires_at": code.expires_at}
        | {"sealed": tx.vault.seal(code.digits.encode(), codes.name, id)}
        for id, code in new.items()
    ]
    if rows:
        tx.sql.execute(codes.delete().where(codes.c.customer.in_(list(new))))
        tx.sql.execute(codes.insert().values(begun=False), rows)


def code(tx: Transaction, id: str) -> Code | None:
    return codes_of(tx, [id]).get(id)


def codes_of(tx: Transaction, ids: Sequence[str]) -> dict[str, Code]:
    query = select(*codes.c["customer", "sealed", "issued_at", "expires_at"])
    return {
        id: Code(tx.vault.unseal(sealed, codes.name, id).decode(), *times)
        for id, sealed, *times in tx.sql.execute(query.where(codes.c.customer.in_(ids)))
    }


def drop_code(tx: Transaction, id: str) -> None:
    tx.sql.execute(codes.delete().where(codes.c.customer == id))


def begin_enrolment(tx: Transaction, id: str) -> None:
    tx.sql.execute(codes.update().where(codes.c.customer == id).values(begun=True))
