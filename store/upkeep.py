"""Work on the whole store: copying it, changing its key, and expiring what is old."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from voiceline.store import fingerprints as fingerprint_queries
from voiceline.store.database import Transaction
from voiceline.store.errors import SealError
from voiceline.store.schema import (
    audit,
    codes,
    customers,
    installation,
    metadata,
    recordings,
    tokens,
    voiceprints,
)
from voiceline.store.templates import erase_enrolment
from voiceline.store.vault import Vault


def copy(source: Transaction, target: Transaction) -> None:
    """Make the target hold what the source does, still sealed under the source's key.

    A target with a history keeps its own audit log and tokens, so a revoked token stays revoked.
    """
    its_own = (audit, tokens) if target.sql.execute(audit.select().limit(1)).first() else ()
    tables = [table for table in metadata.sorted_tables if table not in its_own]
    for table in reversed(tables):
        target.sql.execute(table.delete())
    for table in tables:
        batch = 50 if "sealed" in table.c else 5000
        rows = source.sql.execute(select(table).execution_options(yield_per=batch))
        for some in rows.mappings().partitions():
            target.sql.execute(table.insert(), [dict(row) for row in some])
        serial = table.autoincrement_column
        if serial is not None and target.sql.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            target.sql.execute(select(func.setval(sequence, func.max(serial))))


def reseal(sql: Connection, old: Vault, new: Vault) -> list[SealError]:
    """Put everything under a key. What was already damaged stays as it is, and is reported."""
    damage = []
    for table in (table for table in metadata.sorted_tables if "sealed" in table.c):
        (key,) = table.primary_key
        read = select(table.c.customer, table.c.sealed).where(key == bindparam("this"))
        write = table.update().where(key == bindparam("this"))
        for this in sql.scalars(select(key)).all():
            customer, sealed = sql.execute(read, {"this": this}).one()
            try:
                data = old.unseal(sealed, table.name, customer)
            except SealError as error:
                damage.append(error)
                continue
            if new.key != old.key:
                sql.execute(write, {"this": this, "sealed": new.seal(data, table.name, customer)})
    sql.execute(installation.update().values(key_id=new.key_id))
    return damage


def aged_to(tx: Transaction) -> datetime | None:
    """When expiry last ran or, if it never has, the last enrolment."""
    last: datetime | None = tx.sql.scalar(select(installation.c.aged_to).with_for_update())
    return last or tx.sql.scalar(select(func.max(voiceprints.c.enrolled_at)))


def set_aged_to(tx: Transaction, moment: datetime) -> None:
    tx.sql.execute(installation.update().values(aged_to=moment))


def expire(
    tx: Transaction, now: datetime, idle_since: datetime, recorded_before: datetime
) -> tuple[list[str], int]:
    """Erase what is too old; give those who lost a voiceprint, and a count of recordings."""
    last_accepted = func.coalesce(customers.c.accepted_at, voiceprints.c.enrolled_at)
    idle = tx.sql.scalars(
        select(customers.c.id)
        .join(voiceprints)
        .where(voiceprints.c.enrolled_at < idle_since, last_accepted < idle_since)
        .with_for_update(of=customers)
    ).all()
    for customer in idle:
        erase_enrolment(tx, customer)
        fingerprint_queries.forget_all(tx, customer)
    erased = tx.sql.execute(recordings.delete().where(recordings.c.at < recorded_before)).rowcount
    tx.sql.execute(codes.delete().where(codes.c.expires_at < now))
    return list(idle), erased
