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
    operator: str
    """Whose it is. It ends when they are removed."""

    made_by: str | None = None
    """Who issued it or, for a sign-in, the link that it came from."""


_FIELDS = tokens.c[Token._fields]


def add(tx: Transaction, token: Token, secret: str) -> None:
    tx.sql.execute(tokens.delete().where(tokens.c.expires_at <= token.issued_at))
    tx.sql.execute(tokens.insert().values(digest=_digest(secret), **token._asdict()))


def find(tx: Transaction, secret: str, now: datetime) -> Token | None:
    query = select(*_FIELDS).where(tokens.c.digest == _digest(secret), _valid(now))
    row = tx.sql.execute(query).first()
    return Token(*row) if row else None


def is_valid(tx: Transaction, id: str, now: datetime) -> bool:
    return tx.sql.scalar(select(tokens.c.id).where(tokens.c.id == id, _valid(now))) is not None


def valid(tx: Transaction, now: datetime) -> list[Token]:
    query = select(*_FIELDS).where(_valid(now)).order_by(tokens.c.issued_at)
    return [Token(*row) for row in tx.sql.execute(query)]


def exchange(tx: Transaction, old_secret: str, token: Token, secret: str) -> bool:
    """Put a token in another's place, and say whether that one was still there to be spent."""
    old = tokens.update().where(tokens.c.digest == _digest(old_secret))
    return bool(tx.sql.execute(old.values(digest=_digest(secret), **token._asdict())).rowcount)


def remove(tx: Transaction, id_or_name: str) -> list[Token]:
    named = or_(tokens.c.id == id_or_name, tokens.c.name == id_or_name)
    return [Token(*row) for row in tx.sql.execute(tokens.delete().where(named).returning(*_FIELDS))]


def _valid(now: datetime) -> ColumnElement[bool]:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now)


def _digest(secret: str) -> str:
    """Secrets are long and random, so they need no salt or stretching."""
    return hashlib.sha256(secret.encode()).hexdigest()
