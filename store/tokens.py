"""API tokens, sign-in links and sign-ins. Only a digest of each secret is kept."""

import hashlib
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, or_, select

from voiceline.store.database import Transaction
from voiceline.store.schema import operators, tokens


class Token(NamedTuple):
    id: str
    name: str
    scope: str
    issued_at: datetime
    expires_at: datetime | None
    operator: str
    """Whose it is. It ends when they are removed."""

    role: str
    """That operator's, at the time of reading."""

    made_by: str | None = None
    """Who issued it or, for a sign-in, the link that it came from."""

    @property
    def is_personal(self) -> bool:
        """Whether it is a person's link or sign-in, and not a program's or a kiosk's."""
        return self.scope.startswith("console")


_ALL = select(
    *(operators.c.role if name == "role" else tokens.c[name] for name in Token._fields)
).join_from(tokens, operators)


def add(tx: Transaction, token: Token, secret: str) -> None:
    tx.sql.execute(tokens.delete().where(tokens.c.expires_at <= token.issued_at))
    columns = {name: value for name, value in token._asdict().items() if name in tokens.c}
    tx.sql.execute(tokens.insert().values(digest=_digest(secret), **columns))


def find(tx: Transaction, secret: str, now: datetime) -> Token | None:
    query = _ALL.where(tokens.c.digest == _digest(secret), _valid(now))
    row = tx.sql.execute(query).first()
    return Token(*row) if row else None


def role_of(tx: Transaction, id: str, now: datetime) -> str | None:
    """None if the token has ended."""
    row = tx.sql.execute(_ALL.where(tokens.c.id == id, _valid(now))).first()
    return row.role if row else None


def valid(tx: Transaction, now: datetime) -> list[Token]:
    query = _ALL.where(_valid(now)).order_by(tokens.c.issued_at)
    return [Token(*row) for row in tx.sql.execute(query)]


def remove(tx: Transaction, id_or_name: str) -> list[Token]:
    named = or_(tokens.c.id == id_or_name, tokens.c.name == id_or_name)
    removed = [Token(*row) for row in tx.sql.execute(_ALL.where(named))]
    tx.sql.execute(tokens.delete().where(named))
    return removed


def _valid(now: datetime) -> ColumnElement[bool]:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now)


def _digest(secret: str) -> str:
    """Secrets are long and random, so they need no salt or stretching."""
    return hashlib.sha256(secret.encode()).hexdigest()
