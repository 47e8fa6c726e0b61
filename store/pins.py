"""The hashes of customers' PINs."""

from datetime import datetime

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import pins


def replace(tx: Transaction, customer: str, hashed: str, now: datetime) -> None:
    delete(tx, customer)
    sealed = tx.vault.seal(hashed.encode(), pins.name, customer)
    tx.sql.execute(pins.insert().values(customer=customer, set_at=now, sealed=sealed))


def find(tx: Transaction, customer: str) -> str | None:
    sealed = tx.sql.scalar(select(pins.c.sealed).where(pins.c.customer == customer))
    return None if sealed is None else tx.vault.unseal(sealed, pins.name, customer).decode()


def any_chosen(tx: Transaction) -> bool:
    return tx.sql.scalar(select(pins.c.customer).limit(1)) is not None


def delete(tx: Transaction, customer: str) -> None:
    tx.sql.execute(pins.delete().where(pins.c.customer == customer))
