"""What was erased on purpose, by which a restore tells it from what was lost."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from voiceline.store.database import Transaction
from voiceline.store.schema import ENROLMENT, customers, erasures


class Erasures(NamedTuple):
    """Of everyone who has had one ID."""

    times: int
    restricted_at: datetime | None
    """When a restriction had last changed by then, since a deletion erases those too."""


def erase_enrolment(tx: Transaction, id: str) -> None:
    """Erase the phrase, the digits and the PIN, so that no restore brings them back unasked."""
    for table in ENROLMENT:
        tx.sql.execute(table.delete().where(table.c.customer == id))
    restricted_at = select(customers.c.restricted_at).where(customers.c.id == id).scalar_subquery()
    once_more = erasures.update().values(
        times=erasures.c.times + 1,
        restricted_at=func.coalesce(restricted_at, erasures.c.restricted_at),
    )
    if not tx.sql.execute(once_more.where(erasures.c.customer == id)).rowcount:
        tx.sql.execute(erasures.insert().values(customer=id, times=1, restricted_at=restricted_at))


def every(tx: Transaction) -> dict[str, Erasures]:
    return {id: Erasures(*rest) for id, *rest in tx.sql.execute(select(erasures))}
