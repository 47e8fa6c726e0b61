"""Restoring calls, recordings and fingerprints from a store's own backup, once its people are."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Executable, select

from voiceline.store.copying import Damage, advance_serial, copy_rows, rows_with
from voiceline.store.database import Transaction
from voiceline.store.schema import calls, fingerprints, recordings

_NOBODY = {"customer": None, "caller_id": None}


def missing_calls(backup: Transaction, store: Transaction, since: datetime | None) -> set[int]:
    """Their serials. Only those from before `since` are deleted on purpose."""
    kept = select(calls.c.serial).where(*[calls.c.at >= since] if since else [])
    return {serial for (serial,) in _only_in(backup, store, kept)}


def take_calls(
    backup: Transaction, store: Transaction, serials: set[int], deleted: Collection[str]
) -> None:
    for rows in rows_with(backup, calls, "serial", serials):
        rows = [row | _NOBODY if row["customer"] in deleted else row for row in rows]
        store.sql.execute(calls.insert(), rows)
        advance_serial(store, calls)


def name_calls(backup: Transaction, store: Transaction, ids: Collection[str]) -> None:
    """Give customers who are brought back the calls that deleting them made anonymous."""
    for rows in rows_with(backup, calls, "customer", ids):
        for row in rows:
            entry = calls.c.serial == row["serial"], calls.c.call == row["call"]
            store.sql.execute(calls.update().where(*entry), {c: row[c] for c in _NOBODY})


def take_recordings(
    backup: Transaction, store: Transaction, ids: set[str], damage: Damage, after: datetime
) -> set[str]:
    """Of these customers, since a time. Gives those who got any."""
    for call in damage[recordings]:
        store.sql.execute(recordings.delete().where(recordings.c.call == call))
    recent = select(*recordings.c["call", "customer"]).where(recordings.c.at > after)
    lost = {call: id for call, id in _only_in(backup, store, recent) if id in ids}
    logged = (row for rows in rows_with(store, calls, "serial", lost) for row in rows)
    theirs = [row["serial"] for row in logged if row["customer"] == lost[row["serial"]]]
    copy_rows(backup, store, recordings, "call", theirs)
    return {lost[call] for call in theirs}


def take_fingerprints(
    backup: Transaction, store: Transaction, ids: set[str], damage: Damage
) -> set[str]:
    """Old ones are forgotten on purpose, so only the damaged come back, unless none is left."""
    serial, customer = fingerprints.c["serial", "customer"]
    damaged = damage[fingerprints]
    for at, id in damaged.items():
        store.sql.execute(fingerprints.delete().where(serial == at, customer == id))
    bare = {id for (id,) in _only_in(backup, store, select(customer).distinct())} & ids
    copy_rows(backup, store, fingerprints, "customer", bare)
    mended = ids.intersection(damaged.values()) - bare
    theirs = backup.sql.execute(select(serial, customer).where(customer.in_(mended)))
    copies = [at for at, id in theirs if damaged.get(at) == id]
    copy_rows(backup, store, fingerprints, "serial", copies)
    return bare | mended


def _only_in(backup: Transaction, store: Transaction, query: Executable) -> set[Any]:
    return set(backup.sql.execute(query)).difference(store.sql.execute(query))
