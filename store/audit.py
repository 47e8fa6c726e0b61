"""The log of what operators did."""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from voiceline.store.database import Transaction
from voiceline.store.folding import folded, search_words
from voiceline.store.schema import audit


class AuditEntry(NamedTuple):
    serial: int
    at: datetime
    actor: str
    action: str
    subject: str


_ALL = select(*audit.c[AuditEntry._fields])


def note(tx: Transaction, actor: str, action: str, subject: str = "") -> None:
    note_each(tx, actor, action, [subject])


def note_each(tx: Transaction, actor: str, action: str, subjects: Iterable[str]) -> None:
    entry = audit.insert().values(at=datetime.now(UTC), actor=actor, action=action)
    rows = ({"subject": it, "folded": folded(f"{actor} {action} {it}")} for it in subjects)
    while batch := list(islice(rows, 1000)):
        tx.sql.execute(entry, batch)


class Wanted(NamedTuple):
    """What a search asks for. Each of the words must be in an entry somewhere."""

    subjects: Collection[str] | None = None
    action: str | None = None
    words: str = ""
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        if self.subjects is not None:
            yield audit.c.subject.in_(self.subjects)
        if self.action:
            yield audit.c.action == self.action
        if self.since:
            yield audit.c.at >= self.since
        if self.until:
            yield audit.c.at < self.until
        for word in search_words(self.words):
            yield audit.c.folded.contains(word, autoescape=True)


def recent(
    tx: Transaction, limit: int, before: int | None = None, wanted: Wanted | None = None
) -> list[AuditEntry]:
    """Newest first, from the entry before the given serial."""
    query = _ALL.where(*(wanted or Wanted()).conditions()).order_by(audit.c.serial.desc())
    if before is not None:
        query = query.where(audit.c.serial < before)
    return [AuditEntry(*row) for row in tx.sql.execute(query.limit(limit))]


def matching(tx: Transaction, wanted: Wanted) -> int:
    query = select(func.count()).select_from(audit).where(*wanted.conditions())
    return tx.sql.execute(query).scalar_one()


def newer(tx: Transaction, wanted: Wanted, serial: int, skip: int) -> int | None:
    """The serial of the entry that comes so many after the first one from this serial on."""
    query = select(audit.c.serial).where(*wanted.conditions(), audit.c.serial >= serial)
    found: int | None = tx.sql.scalar(query.order_by(audit.c.serial).offset(skip).limit(1))
    return found


def actions(tx: Transaction) -> list[str]:
    return sorted(tx.sql.scalars(select(audit.c.action).distinct()))


def of_kind(tx: Transaction, action: str) -> list[AuditEntry]:
    """Oldest first."""
    query = _ALL.where(audit.c.action == action).order_by(audit.c.serial)
    return [AuditEntry(*row) for row in tx.sql.execute(query)]


def count(tx: Transaction, *actions: str, since: datetime | None = None) -> int:
    query = select(func.count()).where(audit.c.action.in_(actions))
    return tx.sql.execute(query.where(audit.c.at >= since) if since else query).scalar_one()


def happened_since(tx: Transaction, action: str, subject: str, since: datetime) -> bool:
    wanted = audit.c.subject == subject, audit.c.action == action, audit.c.at >= since
    return tx.sql.scalar(select(audit.c.serial).where(*wanted).limit(1)) is not None
