"""The marks by which a store knows its own backups: one for its making, and one for each backup."""

import time

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.schema import lineage


def mark(tx: Transaction) -> None:
    tx.sql.execute(lineage.insert().values(at=time.time()))


def descends_from(store: Transaction, backup: Transaction) -> bool:
    """Whether the store was once as the backup is, and so knows all that has happened since."""
    return set(backup.sql.scalars(select(lineage))) <= set(store.sql.scalars(select(lineage)))
