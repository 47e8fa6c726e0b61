"""Copying from one store to another: all of it into an empty one, or some of its rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Select, Table, func, select

from voiceline.store.database import Transaction
from voiceline.store.errors import SealError
from voiceline.store.schema import SEALED, installation, lineage, metadata, recordings
from voiceline.store.vault import Vault

Row = dict[str, Any]
Damage = dict[Table, dict[Any, str]]
"""The primary key of each row that does not open, with its customer."""


def is_empty(tx: Transaction) -> bool:
    tables = (table for table in metadata.sorted_tables if table not in (installation, lineage))
    return not any(tx.sql.scalar(select(1).select_from(table).limit(1)) for table in tables)


def copy(source: Transaction, target: Transaction, vault: Vault | None = None) -> list[SealError]:
    """Copy everything, under the target's key or else that of `vault`, which becomes its key.

    What is damaged is copied as it is, and reported.
    """
    damage = []
    target.sql.execute(lineage.delete())
    for table in metadata.sorted_tables:
        if table is installation:
            continue
        for rows in batches(source, table, select(table)):
            for row in rows if "sealed" in table.c else ():
                try:
                    reseal(row, table, source.vault, vault or target.vault)
                except SealError as error:
                    damage.append(error)
            target.sql.execute(table.insert(), rows)
        advance_serial(target, table)
    kept = select(*installation.c["expired_until", "import_options"])
    state: Row = source.sql.execute(kept).one()._asdict()
    if vault:
        state |= {"key_id": vault.key_id, "next_key_id": None, "next_key": None}
    target.sql.execute(installation.update().values(state))
    return damage


def copy_rows(
    source: Transaction, target: Transaction, table: Table, column: str, values: Iterable[Any]
) -> None:
    """Those that have one of these values in a column. They get new serials, in the same order."""
    for rows in rows_with(source, table, column, values):
        for row in rows:
            row.pop("serial", None)
            if "sealed" in row:
                reseal(row, table, source.vault, target.vault)
        target.sql.execute(table.insert(), rows)


def damage_in(tx: Transaction) -> Damage:
    damage: Damage = {table: {} for table in SEALED}
    for table in SEALED:
        for rows in batches(tx, table, select(table)):
            for row in rows:
                try:
                    tx.vault.unseal(row["sealed"], table.name, row["customer"])
                except SealError:
                    damage[table][row[table.primary_key.columns[0].name]] = row["customer"]
    return damage


def reseal(row: Row, table: Table, source: Vault, target: Vault) -> None:
    row["sealed"] = target.reseal(row["sealed"], table.name, row["customer"], source=source)


def batches(tx: Transaction, table: Table, query: Select[Any]) -> Iterator[list[Row]]:
    """The rows of a query on a table, a few megabytes at a time."""
    with tx.sql.execute(query.execution_options(yield_per=batch_size(table))) as result:
        for rows in result.mappings().partitions():
            yield [dict(row) for row in rows]


def batch_size(table: Table) -> int:
    return 8 if table is recordings else 100 if "sealed" in table.c else 5000


def rows_with(
    tx: Transaction, table: Table, column: str, values: Iterable[Any]
) -> Iterator[list[Row]]:
    """The rows that have one of these values in a column, in batches."""
    wanted, size = sorted(values), batch_size(table)
    for start in range(0, len(wanted), size):
        query = select(table).where(table.c[column].in_(wanted[start : start + size]))
        query = query.order_by(*table.primary_key)
        if rows := [dict(row) for row in tx.sql.execute(query).mappings()]:
            yield rows


def advance_serial(tx: Transaction, table: Table) -> None:
    """Make PostgreSQL give out serials beyond those of rows that were inserted with their own."""
    if "serial" in table.c and tx.sql.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, "serial")
        highest = select(func.max(table.c.serial)).scalar_subquery()
        tx.sql.execute(
            select(func.setval(sequence, func.greatest(highest, func.nextval(sequence))))
        )
