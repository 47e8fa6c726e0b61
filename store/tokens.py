"""API tokens, sign-in links and sign-ins. Only a digest of each secret is kept."""

import hashlib
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, or_, select

from voiceline.store.database import Transaction
from voiceline.store.schema import tokens


class Token(NamedTuple):
    id: str
    name: str
    scope: str
    issued_at: datetime
    expires_at: datetime | None
    parent: str | None = None


_FIELDS = tokens.c[Token._fields]


def add(tx: Transaction, token: Token, secret: str) -> None:
    tx.sql.execute(tokens.delete().where(tokens.c.expires_at <= token.issued_at))
    tx.sql.execute(tokens.insert().values(digest=_digest(secret), **token._asdict()))


def find(tx: Transaction, secret: str, now: datetime) -> Token | None:
    query = select(*_FIELDS).where(tokens.c.digest == _digest(secret), _valid(now))
    row = tx.sql.execute(query).first()
    return Token(*row) if row else None


def valid(tx: Transaction, now: datetime) -> list[Token]:
    query = select(*_FIELDS).where(_valid(now)).order_by(tokens.c.issued_at)
    return [Token(*row) for row in tx.sql.execute(query)]


def remove(tx: Transaction, id_or_name: str) -> list[Token]:
    """Give those that this transaction removed, so that no two can spend the same link."""
    named = or_(tokens.c.id == id_or_name, tokens.c.name == id_or_name)
    return [Token(*row) for row in tx.sql.execute(tokens.delete().where(named).returning(*_FIELDS))]


def _valid(now: datetime) -> ColumnElement[bool]:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now)


def _digest(secret: str) -> str:
    """Secrets are long and random, so they need no salt or stretching."""
    return hashlib.sha256(secret.encode()).hexdigest()
