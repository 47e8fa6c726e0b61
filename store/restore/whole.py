"""Restoring everything, into a store that has no customers."""

from sqlalchemy import func, select

from voiceline.store import challenges
from voiceline.store.copying import advance_serial, copy
from voiceline.store.database import Transaction
from voiceline.store.errors import SealError
from voiceline.store.schema import (
    alert_outbox,
    alerts,
    audit,
    calls,
    erasures,
    groups,
    operators,
    outbox,
    tokens,
)

_KEPT = groups, operators, tokens, audit, calls, outbox, alerts, alert_outbox
"""What a store may have without customers, each after any table that it refers to."""


def take_everything(backup: Transaction, store: Transaction) -> list[SealError]:
    """The store's own logs go on after the backup's. What is damaged is copied, and reported."""
    own = {table: store.sql.execute(select(table)).mappings().all() for table in _KEPT}
    for table in erasures, *_KEPT:
        store.sql.execute(table.delete())
    damage = copy(backup, store)
    challenges.delete_all(store)  # any of them may have been answered since

    for table, old in own.items():
        rows, (key,) = [dict(row) for row in old], table.primary_key
        if table in (groups, operators, tokens):
            taken = set(store.sql.scalars(select(key)))
            rows = [row for row in rows if row[key.name] not in taken]
        else:
            serial = next((reference.column for reference in key.foreign_keys), key)
            last = backup.sql.scalar(select(func.max(serial))) or 0
            rows = [row | {key.name: last + row[key.name]} for row in rows]
        if rows:
            store.sql.execute(table.insert(), rows)
            advance_serial(store, table)
    return damage
