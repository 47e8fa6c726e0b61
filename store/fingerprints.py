"""Fingerprints of a customer's takes, by which a recording of one is known again."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select

from voiceline.store.database import Transaction
from voiceline.store.schema import fingerprints


class Fingerprint(NamedTuple):
    serial: int
    call: int | None
    """The serial of the call that it was heard in; None for a take of an enrolment."""

    data: bytes


_OF_CUSTOMER = (
    select(fingerprints.c.serial, fingerprints.c.call, fingerprints.c.sealed)
    .where(fingerprints.c.customer == bindparam("this"))
    .order_by(fingerprints.c.serial)
)
_ADD = fingerprints.insert()
_FORGET = fingerprints.delete().where(fingerprints.c.serial == bindparam("this"))


def of(tx: Transaction, customer: str) -> list[Fingerprint]:
    """Oldest first."""
    unseal, table = tx.vault.unseal, fingerprints.name
    rows = tx.sql.execute(_OF_CUSTOMER, {"this": customer}).all()
    return [Fingerprint(serial, call, unseal(data, table, customer)) for serial, call, data in rows]


def add(tx: Transaction, customer: str, call: int | None, data: bytes) -> None:
    sealed = tx.vault.seal(data, fingerprints.name, customer)
    tx.sql.execute(_ADD, {"customer": customer, "call": call, "sealed": sealed})


def trim(tx: Transaction, kept: Sequence[Fingerprint], most: int) -> None:
    """Of a customer's fingerprints, forget all but the newest, and those of enrolments."""
    for stale in [old for old in kept if old.call is not None][:-most]:
        tx.sql.execute(_FORGET, {"this": stale.serial})


def forget_all(tx: Transaction, customer: str) -> None:
    tx.sql.execute(fingerprints.delete().where(fingerprints.c.customer == customer))
