"""Opening the store, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, select, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from store.errors import StoreError
from store.schema import REVISION, store_key
from store.vault import Vault

PATIENCE = 10
"""Seconds to wait for another writer."""


@dataclass(frozen=True)
class Transaction:
    """What every query takes."""

    sql: Connection
    vault: Vault


class Store:
    """A database, brought up to date as it opens, and the key to what is sealed in it."""

    def __init__(self, database: Path | str, key_file: Path) -> None:
        """`database` is an SQLite file or a database URL."""
        with _as_store_error():
            if isinstance(database, Path):
                if not database.exists():
                    database.touch(0o600)
                self._engine = create_engine(
                    URL.create("sqlite", database=str(database)),
                    connect_args={"timeout": PATIENCE, "isolation_level": None},
                )
                event.listen(self._engine, "connect", _set_up_sqlite)
            else:
                self._engine = create_engine(database, pool_pre_ping=True, hide_parameters=True)
        self._sqlite = self._engine.dialect.name == "sqlite"
        # SQLite's own wait for a writer sleeps in long steps, so our threads queue here instead.
        self._writer: AbstractContextManager[object] = (
            threading.Lock() if self._sqlite else nullcontext()
        )
        try:
            self._vault = self._prepare(key_file)
        except StoreError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._begin("BEGIN") as sql:
            yield Transaction(sql, self._vault)

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[Transaction]:
        """All or nothing, and on disk once it returns. Without `keep`, always nothing."""
        with self._writer, self._begin("BEGIN IMMEDIATE") as sql:
            yield Transaction(sql, self._vault)
            if keep:
                sql.commit()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _begin(self, sqlite_statement: str) -> Iterator[Connection]:
        with _as_store_error(), self._engine.connect() as sql:
            if self._sqlite:
                sql.exec_driver_sql(sqlite_statement)
            yield sql

    def _prepare(self, key_file: Path) -> Vault:
        with self._begin("BEGIN") as sql:
            if _revision(sql) == REVISION:
                return _unlock(sql, key_file)

        from store.migrations import upgrade

        with self._begin("BEGIN IMMEDIATE") as sql:
            if not self._sqlite:
                sql.execute(text("SELECT pg_advisory_xact_lock(hashtext('voiceline'))"))
            upgrade(sql, _revision(sql))
            vault = _unlock(sql, key_file)
            sql.commit()
            return vault


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _revision(sql: Connection) -> str | None:
    if not inspect(sql).has_table("alembic_version"):
        return None
    revision: str | None = sql.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def _unlock(sql: Connection, key_file: Path) -> Vault:
    """Load the store's key. Only a store that has never had one gets a new one."""
    key_id = sql.scalar(select(store_key.c.id))
    if key_id is None:
        vault = Vault.load(key_file) if key_file.exists() else Vault.create(key_file)
        sql.execute(store_key.insert().values(id=vault.key_id))
        return vault
    vault = Vault.load(key_file)
    if vault.key_id != key_id:
        raise StoreError(f"{key_file} is not the key of this store")
    return vault


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, OSError) as error:
        # The driver's own words, without the statement and its values.
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise StoreError(f"the store failed: {' '.join(str(cause).split())}") from error
