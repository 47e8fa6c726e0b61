"""Customers, their lock-outs and their enrolment codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, exists, func, or_, select

from voiceline.store.database import Transaction
from voiceline.store.schema import (
    calls,
    codes,
    customers,
    digit_templates,
    pins,
    recordings,
    voiceprints,
)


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


@dataclass(frozen=True)
class Code:
    digits: str
    issued_at: datetime
    expires_at: datetime


def _has(table: Table, *also: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(table.c.customer == customers.c.id, *also)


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
    )
    .select_from(customers.outerjoin(voiceprints).outerjoin(codes))
    .order_by(customers.c.id)
)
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
    )
    .outerjoin_from(customers, voiceprints)
    .where(_THIS)
)
_LOCK = select(customers.c.id).where(_THIS).with_for_update()
_UPDATE = customers.update().where(_THIS)


def add(tx: Transaction, people: Iterable[tuple[str, str, str]], now: datetime) -> None:
    """Add customers, given as ID, name and note."""
    rows = [{"id": id, "name": name, "note": note} for id, name, note in people]
    if rows:
        tx.sql.execute(customers.insert().values(added_at=now, failures=0), rows)


def among(tx: Transaction, ids: list[str]) -> set[str]:
    """Those of these IDs that belong to customers."""
    return set(tx.sql.scalars(select(customers.c.id).where(customers.c.id.in_(ids))))


def find(tx: Transaction, id: str) -> Customer | None:
    row = tx.sql.execute(_EVERYONE.where(customers.c.id == id)).first()
    return Customer._make(row) if row else None


def search(
    tx: Transaction, words: str = "", limit: int | None = None, offset: int = 0
) -> list[Customer]:
    query = _EVERYONE.where(*_matching(words)).limit(limit).offset(offset)
    return [Customer._make(row) for row in tx.sql.execute(query)]


def count(tx: Transaction, words: str = "") -> int:
    query = select(func.count()).select_from(customers).where(*_matching(words))
    return tx.sql.execute(query).scalar_one()


def _matching(words: str) -> list[ColumnElement[bool]]:
    columns = customers.c.id, customers.c.name, customers.c.note
    return [or_(*(c.icontains(word, autoescape=True) for c in columns)) for word in words.split()]


def standing(tx: Transaction, id: str) -> Standing | None:
    row = tx.sql.execute(_STANDING, {"this": id}).first()
    return Standing(*row) if row else None


def hold(tx: Transaction, id: str) -> Standing | None:
    """A customer's standing, keeping other writers off them until the transaction ends."""
    if tx.sql.dialect.name == "postgresql":
        # Apart from the query, which would else see the other tables as they were before its wait.
        tx.sql.execute(_LOCK, {"this": id})
    return standing(tx, id)


def update(tx: Transaction, id: str, **values: Any) -> None:
    tx.sql.execute(_UPDATE, {"this": id, **values})


def delete(tx: Transaction, id: str) -> None:
    """Remove a customer and all that is theirs. Their calls stay in the log, naming nobody."""
    tx.sql.execute(recordings.delete().where(recordings.c.customer == id))
    tx.sql.execute(
        calls.update().where(calls.c.customer == id).values(customer=None, caller_id=None)
    )
    tx.sql.execute(customers.delete().where(customers.c.id == id))


def set_code(tx: Transaction, id: str, code: Code) -> None:
    drop_code(tx, id)
    sealed = tx.vault.seal(code.digits.encode(), codes.name, id)
    times = {"issued_at": code.issued_at, "expires_at": code.expires_at}
    tx.sql.execute(codes.insert().values(customer=id, begun=False, sealed=sealed, **times))


def code(tx: Transaction, id: str) -> Code | None:
    row = tx.sql.execute(select(codes).where(codes.c.customer == id)).first()
    if row is None:
        return None
    return Code(tx.vault.unseal(row.sealed, codes.name, id).decode(), row.issued_at, row.expires_at)


def drop_code(tx: Transaction, id: str) -> None:
    tx.sql.execute(codes.delete().where(codes.c.customer == id))


def begin_enrolment(tx: Transaction, id: str) -> None:
    tx.sql.execute(codes.update().where(codes.c.customer == id).values(begun=True))
