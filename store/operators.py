"""The people who use the console. Every token belongs to one, and is deleted with them."""

import unicodedata
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import operators


class Operator(NamedTuple):
    name: str
    role: str
    added_at: datetime
    invited_by: str | None = None
    """Who made the link that let them in, and so might have used it in their place."""

    password: str | None = None
    """Its hash."""

    identity: str | None = None
    """The issuer and subject of their single sign-on."""

    signed_in_at: datetime | None = None
    failures: int = 0
    locked_until: datetime | None = None


def add(tx: Transaction, operator: Operator) -> None:
    tx.sql.execute(operators.insert().values(operator._asdict()))


def everyone(tx: Transaction) -> list[Operator]:
    rows = tx.sql.execute(select(*operators.c[Operator._fields]))
    return sorted((Operator(*row) for row in rows), key=lambda each: each.name.casefold())


def find(tx: Transaction, name: str) -> Operator | None:
    """Whatever the case, unless an earlier release left two names that differ only in that."""
    typed, name = name, tidied(name)
    alike = [each for each in everyone(tx) if tidied(each.name).casefold() == name.casefold()]
    return min(alike, key=lambda each: each.name != typed, default=None)


def tidied(name: str) -> str:
    """With one spelling of each accent and space, however it was typed or pasted."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def update(tx: Transaction, name: str, **columns: object) -> None:
    tx.sql.execute(operators.update().where(operators.c.name == name).values(columns))


def remove(tx: Transaction, name: str) -> None:
    tx.sql.execute(operators.delete().where(operators.c.name == name))
