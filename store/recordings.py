"""Kept recordings of calls."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import SINCE_ADDED, calls, customers, recordings


def add(tx: Transaction, call: int, customer: str, wav: bytes, now: datetime) -> None:
    sealed = tx.vault.seal(wav, recordings.name, customer)
    tx.sql.execute(recordings.insert().values(call=call, customer=customer, at=now, sealed=sealed))


def each(tx: Transaction, customer: str | None = None) -> Iterator[tuple[int, bytes]]:
    """Each recording with its call's serial, oldest first and one in memory at a time."""
    theirs = (customers.c.id == recordings.c.customer) & SINCE_ADDED
    query = select(recordings).order_by(recordings.c.call).execution_options(yield_per=1)
    if customer is not None:
        query = query.join(calls).join(customers, theirs).where(customers.c.id == customer)
    for row in tx.sql.execute(query):
        yield row.call, tx.vault.unseal(row.sealed, recordings.name, row.customer)
