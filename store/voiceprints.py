"""Templates, and the links that make each customer's cohort."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select, tuple_

from voiceline.store.database import Transaction
from voiceline.store.errors import SealError
from voiceline.store.schema import neighbours, voiceprints

log = logging.getLogger(__name__)


class Voiceprint(NamedTuple):
    customer: str
    engine: str
    version: int
    template: bytes


_ALL = select(
    voiceprints.c.customer, voiceprints.c.engine, voiceprints.c.version, voiceprints.c.sealed
)
_THIS = voiceprints.c.customer == bindparam("this")
_FIND = _ALL.where(_THIS)
_UPDATE = voiceprints.update().where(_THIS)
# Ranked before the join, so that the database never sorts whole templates.
_NEAREST = (
    select(neighbours.c.neighbour, neighbours.c.kinship)
    .where(neighbours.c.customer == bindparam("this"))
    .order_by(neighbours.c.kinship.desc(), neighbours.c.neighbour)
    .limit(bindparam("size"))
    .subquery()
)
_COHORT = _ALL.add_columns(_NEAREST.c.kinship).join(
    _NEAREST, _NEAREST.c.neighbour == voiceprints.c.customer
)


def add(tx: Transaction, voiceprint: Voiceprint, consent: str, now: datetime) -> None:
    customer, engine, version, template = voiceprint
    sealed = tx.vault.seal(template, voiceprints.name, customer)
    row = {"customer": customer, "engine": engine, "version": version, "sealed": sealed}
    tx.sql.execute(voiceprints.insert().values(enrolled_at=now, consent=consent, **row))


def find(tx: Transaction, customer: str) -> Voiceprint | None:
    row = tx.sql.execute(_FIND, {"this": customer}).first()
    return _opened(tx, *row) if row else None


def update(tx: Transaction, customer: str, template: bytes) -> None:
    sealed = tx.vault.seal(template, voiceprints.name, customer)
    tx.sql.execute(_UPDATE, {"this": customer, "sealed": sealed})


def delete(tx: Transaction, customer: str) -> None:
    tx.sql.execute(voiceprints.delete().where(voiceprints.c.customer == customer))


def engines(tx: Transaction) -> set[str]:
    return set(tx.sql.scalars(select(voiceprints.c.engine).distinct()))


def newest(tx: Transaction, engine: str, limit: int) -> list[Voiceprint]:
    query = _ALL.where(voiceprints.c.engine == engine).order_by(voiceprints.c.enrolled_at.desc())
    return [voiceprint for voiceprint, _ in _intact(tx, tx.sql.execute(query.limit(limit)))]


def cohort(tx: Transaction, customer: str, size: int) -> list[tuple[Voiceprint, float]]:
    """A customer's nearest neighbours, each with their kinship, in no order."""
    rows = tx.sql.execute(_COHORT, {"this": customer, "size": size})
    return [(voiceprint, kinship) for voiceprint, (kinship,) in _intact(tx, rows)]


def link(tx: Transaction, customer: str, kinships: Mapping[str, float], keep: int) -> None:
    """Link a customer both ways with those still enrolled, then leave each their nearest."""
    enrolled = select(voiceprints.c.customer).where(voiceprints.c.customer.in_(kinships))
    others = tx.sql.scalars(enrolled).all()
    if not others:
        return
    rows = [
        {"customer": one, "neighbour": two, "kinship": kinships[other]}
        for other in others
        for one, two in ((customer, other), (other, customer))
    ]
    tx.sql.execute(neighbours.insert(), rows)
    link = neighbours.c.customer, neighbours.c.neighbour
    rank = func.row_number().over(partition_by=link[0], order_by=neighbours.c.kinship.desc())
    ranked = select(*link, rank.label("rank")).where(link[0].in_([customer, *others])).subquery()
    distant = select(ranked.c.customer, ranked.c.neighbour).where(ranked.c.rank > keep)
    tx.sql.execute(neighbours.delete().where(tuple_(*link).in_(distant)))


def _opened(tx: Transaction, customer: str, engine: str, version: int, sealed: bytes) -> Voiceprint:
    return Voiceprint(
        customer, engine, version, tx.vault.unseal(sealed, voiceprints.name, customer)
    )


def _intact(tx: Transaction, rows: Iterable[Any]) -> Iterator[tuple[Voiceprint, list[Any]]]:
    """Pass over damaged rows: one customer's fault must not become their neighbours'."""
    for customer, engine, version, sealed, *rest in rows:
        try:
            yield _opened(tx, customer, engine, version, sealed), rest
        except SealError as error:
            log.warning("%s", error)
