"""The digits that each customer has been asked to say in a claim made with files."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select

from voiceline.store.database import Transaction
from voiceline.store.schema import challenges


class Challenge(NamedTuple):
    digits: str
    """Empty once it has been answered."""

    issued_at: datetime
    this_hour: int
    """How many the customer has been given in the same hour of the clock."""


_THIS = challenges.c.customer == bindparam("this")
_FIND = select(challenges).where(_THIS)
_UPDATE = challenges.update().where(_THIS)


def replace(tx: Transaction, customer: str, challenge: Challenge) -> None:
    digits, issued_at, this_hour = challenge
    sealed = tx.vault.seal(digits.encode(), challenges.name, customer)
    row = {"issued_at": issued_at, "this_hour": this_hour, "sealed": sealed}
    if not tx.sql.execute(_UPDATE, {"this": customer} | row).rowcount:
        tx.sql.execute(challenges.insert(), {"customer": customer} | row)


def find(tx: Transaction, customer: str) -> Challenge | None:
    if row := tx.sql.execute(_FIND, {"this": customer}).first():
        digits = tx.vault.unseal(row.sealed, challenges.name, customer).decode()
        return Challenge(digits, row.issued_at, row.this_hour)
    return None


def delete_all(tx: Transaction) -> None:
    tx.sql.execute(challenges.delete())
