"""The digits that each customer has been asked to say, until a claim made with files answers."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import bindparam, select

from voiceline.store.database import Transaction
from voiceline.store.schema import challenges


@dataclass(frozen=True)
class Challenge:
    digits: str
    issued_at: datetime

    retries: tuple[int, ...] = field(default=(), compare=False)
    """The serials of the claims that answered it with one good file and an unusable one."""


_THIS = challenges.c.customer == bindparam("this")
_FIND = select(challenges.c.sealed, challenges.c.issued_at).where(_THIS)
_ADD = challenges.insert()
_DELETE = challenges.delete().where(_THIS)


def add(tx: Transaction, customer: str, challenge: Challenge) -> None:
    words = " ".join(map(str, (challenge.digits, *challenge.retries)))
    sealed = tx.vault.seal(words.encode(), challenges.name, customer)
    tx.sql.execute(_ADD, {"customer": customer, "issued_at": challenge.issued_at, "sealed": sealed})


def find(tx: Transaction, customer: str) -> Challenge | None:
    if row := tx.sql.execute(_FIND, {"this": customer}).first():
        digits, *retries = tx.vault.unseal(row.sealed, challenges.name, customer).decode().split()
        return Challenge(digits, row.issued_at, tuple(map(int, retries)))
    return None


def delete(tx: Transaction, customer: str) -> None:
    tx.sql.execute(_DELETE, {"this": customer})


def delete_all(tx: Transaction) -> None:
    tx.sql.execute(challenges.delete())
