"""The digits that each customer has been asked to say, until a claim made with files answers."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select

from voiceline.store.database import Transaction
from voiceline.store.schema import challenges


class Challenge(NamedTuple):
    digits: str
    issued_at: datetime


_THIS = challenges.c.customer == bindparam("this")
_FIND = select(challenges.c.sealed, challenges.c.issued_at).where(_THIS)
_ADD = challenges.insert()
_DELETE = challenges.delete().where(_THIS)


def add(tx: Transaction, customer: str, challenge: Challenge) -> None:
    sealed = tx.vault.seal(challenge.digits.encode(), challenges.name, customer)
    tx.sql.execute(_ADD, {"customer": customer, "issued_at": challenge.issued_at, "sealed": sealed})


def find(tx: Transaction, customer: str) -> Challenge | None:
    if row := tx.sql.execute(_FIND, {"this": customer}).first():
        digits = tx.vault.unseal(row.sealed, challenges.name, customer).decode()
        return Challenge(digits, row.issued_at)
    return None


def delete(tx: Transaction, customer: str) -> None:
    tx.sql.execute(_DELETE, {"this": customer})


def delete_all(tx: Transaction) -> None:
    tx.sql.execute(challenges.delete())
