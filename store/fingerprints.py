"""Fingerprints of the takes heard for a customer, by which a recording of one is known again."""

from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select

from voiceline.store.database import Transaction
from voiceline.store.schema import fingerprints

Kind = Literal["enrolment", "owner", "retry", "other"]
"""Of an enrolment; like the customer; the same, in a claim too flawed to count; or unlike them."""


class Fingerprint(NamedTuple):
    serial: int
    call: int | None
    """The serial of the claim that it was heard in; None for a take of an enrolment."""

    factor: str
    data: bytes


_THIS = fingerprints.c.customer == bindparam("this")
_OF_CUSTOMER = (
    select(*fingerprints.c["serial", "call", "factor", "sealed"])
    .where(_THIS, fingerprints.c.serial > bindparam("after"))
    .order_by(fingerprints.c.serial)
)
_OF_FACTOR = _OF_CUSTOMER.where(fingerprints.c.factor == bindparam("factor"))
_ADD = fingerprints.insert()
_OLDEST = (
    select(fingerprints.c.serial)
    .where(_THIS, *(fingerprints.c[name] == bindparam(name) for name in ("factor", "kind")))
    .order_by(fingerprints.c.serial.desc())
    .offset(bindparam("keep"))
)
_TRIM = fingerprints.delete().where(fingerprints.c.serial.in_(_OLDEST))


def of(
    tx: Transaction, customer: str, factor: str | None = None, after: int = 0
) -> list[Fingerprint]:
    """Oldest first, from the one after the serial `after`."""
    query, only = (_OF_FACTOR, {"factor": factor}) if factor else (_OF_CUSTOMER, {})
    rows = tx.sql.execute(query, {"this": customer, "after": after} | only)
    unseal, table = tx.vault.unseal, fingerprints.name
    return [Fingerprint(s, call, f, unseal(data, table, customer)) for s, call, f, data in rows]


def add(
    tx: Transaction,
    customer: str,
    data: bytes,
    *,
    call: int | None,
    factor: str,
    kind: Kind,
    keep: int,
) -> None:
    """Add one, and forget all but the newest `keep` of its factor and kind."""
    group = {"factor": factor, "kind": kind}
    sealed = tx.vault.seal(data, fingerprints.name, customer)
    tx.sql.execute(_ADD, {"customer": customer, "call": call, "sealed": sealed} | group)
    tx.sql.execute(_TRIM, {"this": customer, "keep": keep} | group)


def forget_all(tx: Transaction, customer: str) -> None:
    tx.sql.execute(fingerprints.delete().where(fingerprints.c.customer == customer))
