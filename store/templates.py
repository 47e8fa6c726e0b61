"""Customers' templates of the phrase and of the digits, and the links that make their cohorts."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Table, bindparam, func, or_, select, tuple_

from voiceline.store import schema
from voiceline.store.database import Transaction
from voiceline.store.errors import SealError

log = logging.getLogger(__name__)


class Voiceprint(NamedTuple):
    customer: str
    engine: str
    version: int
    template: bytes


class Templates:
    """The queries on one table of templates. They are built once, since every claim runs them."""

    def __init__(self, table: Table, links: Table) -> None:
        self._table, self._links = table, links
        self._all = select(*table.c["customer", "engine", "version", "sealed"])
        this = table.c.customer == bindparam("this")
        self._find = self._all.where(this)
        self._update = table.update().where(this)
        # Ranked before the join, so that the database never sorts whole templates.
        nearest = (
            select(links.c.neighbour, links.c.kinship)
            .where(links.c.customer == bindparam("this"))
            .order_by(links.c.kinship.desc(), links.c.neighbour)
            .limit(bindparam("size"))
            .subquery()
        )
        self._cohort = self._all.add_columns(nearest.c.kinship).join(
            nearest, nearest.c.neighbour == table.c.customer
        )

    def add(self, tx: Transaction, voiceprint: Voiceprint, now: datetime, **columns: str) -> None:
        row = {"customer": voiceprint.customer, "engine": voiceprint.engine, "enrolled_at": now}
        tx.sql.execute(self._table.insert(), row | self._sealed(tx, voiceprint) | columns)

    def find(self, tx: Transaction, customer: str) -> Voiceprint | None:
        row = tx.sql.execute(self._find, {"this": customer}).first()
        return self._opened(tx, *row) if row else None

    def update(self, tx: Transaction, voiceprint: Voiceprint) -> None:
        tx.sql.execute(self._update, {"this": voiceprint.customer} | self._sealed(tx, voiceprint))

    def delete(self, tx: Transaction, customer: str) -> None:
        tx.sql.execute(self._table.delete().where(self._table.c.customer == customer))

    def engines(self, tx: Transaction) -> set[str]:
        return set(tx.sql.scalars(select(self._table.c.engine).distinct()))

    def newest(self, tx: Transaction, engine: str, limit: int) -> list[Voiceprint]:
        table = self._table
        query = self._all.where(table.c.engine == engine).order_by(table.c.enrolled_at.desc())
        return [found for found, _ in self._intact(tx, tx.sql.execute(query.limit(limit)))]

    def enrolments(self, tx: Transaction, engine: str) -> dict[str, datetime]:
        """When each customer of an engine enrolled."""
        table = self._table
        query = select(table.c.customer, table.c.enrolled_at).where(table.c.engine == engine)
        return dict(tx.sql.execute(query).all())

    def of(self, tx: Transaction, customers: Iterable[str]) -> list[Voiceprint]:
        rows = tx.sql.execute(self._all.where(self._table.c.customer.in_(customers)))
        return [found for found, _ in self._intact(tx, rows)]

    def cohort(self, tx: Transaction, customer: str, size: int) -> list[tuple[Voiceprint, float]]:
        """A customer's nearest neighbours, each with their kinship, in no order."""
        rows = tx.sql.execute(self._cohort, {"this": customer, "size": size})
        return [(voiceprint, kinship) for voiceprint, (kinship,) in self._intact(tx, rows)]

    def link(
        self, tx: Transaction, customer: str, kinships: Mapping[str, float], keep: int
    ) -> None:
        """Link a customer both ways with those still enrolled, then leave each their nearest."""
        enrolled, links = self._table.c.customer, self._links
        others = tx.sql.scalars(select(enrolled).where(enrolled.in_(kinships))).all()
        if not others:
            return
        rows = [
            {"customer": one, "neighbour": two, "kinship": kinships[other]}
            for other in others
            for one, two in ((customer, other), (other, customer))
        ]
        tx.sql.execute(links.insert(), rows)
        link = links.c.customer, links.c.neighbour
        rank = func.row_number().over(partition_by=link[0], order_by=links.c.kinship.desc())
        linked = link[0].in_([customer, *others])
        ranked = select(*link, rank.label("rank")).where(linked).subquery()
        distant = select(ranked.c.customer, ranked.c.neighbour).where(ranked.c.rank > keep)
        tx.sql.execute(links.delete().where(tuple_(*link).in_(distant)))

    def _sealed(self, tx: Transaction, voiceprint: Voiceprint) -> dict[str, Any]:
        sealed = tx.vault.seal(voiceprint.template, self._table.name, voiceprint.customer)
        return {"version": voiceprint.version, "sealed": sealed}

    def _opened(
        self, tx: Transaction, customer: str, engine: str, version: int, sealed: bytes
    ) -> Voiceprint:
        template = tx.vault.unseal(sealed, self._table.name, customer)
        return Voiceprint(customer, engine, version, template)

    def _intact(
        self, tx: Transaction, rows: Iterable[Any]
    ) -> Iterator[tuple[Voiceprint, list[Any]]]:
        """Pass over damaged rows: one customer's fault must not become their neighbours'."""
        for customer, engine, version, sealed, *rest in rows:
            try:
                yield self._opened(tx, customer, engine, version, sealed), rest
            except SealError as error:
                log.warning("%s", error)


voiceprints = Templates(schema.voiceprints, schema.neighbours)
digit_templates = Templates(schema.digit_templates, schema.digit_neighbours)

# Two ranges and not `!=`, so that the index answers without a scan.
_PHRASE = schema.voiceprints.c.phrase
_OTHER_PHRASE = (
    select(_PHRASE).where(or_(bindparam("this") > _PHRASE, bindparam("this") < _PHRASE)).limit(1)
)


def other_phrase_in_use(tx: Transaction, phrase: str) -> bool:
    """Whether anyone enrolled with a phrase other than this one."""
    return tx.sql.execute(_OTHER_PHRASE, {"this": phrase}).first() is not None
