"""The log of what operators did."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from sqlalchemy import func, or_, select

from voiceline.store.database import Transaction
from voiceline.store.schema import audit


class AuditEntry(NamedTuple):
    serial: int
    at: datetime
    actor: str
    action: str
    subject: str


def note(tx: Transaction, actor: str, action: str, subject: str = "") -> None:
    note_each(tx, actor, action, [subject])


def note_each(tx: Transaction, actor: str, action: str, subjects: Iterable[str]) -> None:
    entry = audit.insert().values(at=datetime.now(UTC), actor=actor, action=action)
    rows = ({"subject": subject} for subject in subjects)
    while batch := list(islice(rows, 1000)):
        tx.sql.execute(entry, batch)


def recent(
    tx: Transaction,
    limit: int,
    before: int | None = None,
    *,
    subject: str | None = None,
    words: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[AuditEntry]:
    """Newest first, from the entry before the given serial. Each word must be in it somewhere."""
    query = select(audit).order_by(audit.c.serial.desc()).limit(limit)
    if before is not None:
        query = query.where(audit.c.serial < before)
    if subject is not None:
        query = query.where(audit.c.subject == subject)
    if since:
        query = query.where(audit.c.at >= since)
    if until:
        query = query.where(audit.c.at < until)
    texts = audit.c.actor, audit.c.action, audit.c.subject
    for word in words.split():
        query = query.where(or_(*(text.icontains(word, autoescape=True) for text in texts)))
    return [AuditEntry(*row) for row in tx.sql.execute(query)]


def of_kind(tx: Transaction, action: str) -> list[AuditEntry]:
    """Oldest first."""
    query = select(audit).where(audit.c.action == action).order_by(audit.c.serial)
    return [AuditEntry(*row) for row in tx.sql.execute(query)]


def count(tx: Transaction, *actions: str, since: datetime | None = None) -> int:
    query = select(func.count()).where(audit.c.action.in_(actions))
    return tx.sql.execute(query.where(audit.c.at >= since) if since else query).scalar_one()


def happened_since(tx: Transaction, action: str, subject: str, since: datetime) -> bool:
    wanted = audit.c.subject == subject, audit.c.action == action, audit.c.at >= since
    return tx.sql.scalar(select(audit.c.serial).where(*wanted).limit(1)) is not None
