"""Changing the store's key, in transactions so short that claims go on between them.

The new key first goes into the store, sealed under the old one, and from then on everything is
written under it. The key file gets it last, when nothing is left under the old key. So wherever
the work stops, the file's newest key opens the store, and a second try finishes the job.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from sqlalchemy import ColumnElement, Table, bindparam, func, select

from voiceline.store import audit
from voiceline.store.database import Store, Transaction
from voiceline.store.errors import SealError, StoreError
from voiceline.store.schema import SEALED, installation
from voiceline.store.vault import NEXT_KEY, Vault

BATCH_ROWS = 500
BATCH_BYTES = 2 << 20


def rotate(store: Store, actor: str) -> list[SealError]:
    """What was already damaged stays as it is, and is reported."""
    new = _begin(store)
    damage: list[SealError] = []
    for table in SEALED:
        (key,) = table.primary_key
        with store.reading() as tx:
            end = tx.sql.scalar(select(func.max(key)))  # later rows are under the new key
        last = None
        while last != end:
            began = time.monotonic()
            left = [key <= end] if last is None else [key <= end, key > last]
            with _step(store, new) as tx:
                last = _reseal_batch(tx, table, left, damage)
            last = end if last is None else last
            time.sleep(min(time.monotonic() - began, 0.2))  # the claims' turn
    with _step(store, new) as tx:
        done = {"key_id": new.key_id, "next_key_id": None, "next_key": None}
        tx.sql.execute(installation.update().values(done))
        audit.note(tx, actor, "rotate key")
        store.keys.add(new)
    return damage


def _begin(store: Store) -> Vault:
    with store.writing(alone=True) as tx:
        if tx.sql.scalar(select(installation.c.next_key_id)):
            return tx.vault
        new = Vault.new()
        sealed = tx.vault.seal(new.key, *NEXT_KEY)
        tx.sql.execute(installation.update().values(next_key_id=new.key_id, next_key=sealed))
        return new


@contextmanager
def _step(store: Store, new: Vault) -> Iterator[Transaction]:
    with store.writing(alone=True) as tx:
        if tx.sql.scalar(select(installation.c.next_key_id)) != new.key_id:
            raise StoreError("another rotation of the key has finished first")
        yield tx


def _reseal_batch(
    tx: Transaction, table: Table, left: list[ColumnElement[bool]], damage: list[SealError]
) -> Any:
    """Reseal the first of the rows that are left. Give the last one's primary key, if any."""
    (key,) = table.primary_key
    sizes = select(key, func.length(table.c.sealed)).where(*left).order_by(key)
    ahead = tx.sql.execute(sizes.limit(BATCH_ROWS)).all()
    if not ahead:
        return None
    fitting = sum(total <= BATCH_BYTES for total in accumulate(size for _, size in ahead))
    last = ahead[max(fitting, 1) - 1][0]
    batch = select(key.label("this"), *table.c["customer", "sealed"]).where(*left, key <= last)
    resealed = []
    for this, customer, sealed in tx.sql.execute(batch).all():
        try:
            sealed = tx.vault.reseal(sealed, table.name, customer, source=tx.vault)
            resealed.append({"this": this, "sealed": sealed})
        except SealError as error:
            damage.append(error)
    if resealed:
        tx.sql.execute(table.update().where(key == bindparam("this")), resealed)
    return last
