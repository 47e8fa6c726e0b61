"""Opening the store, and its transactions."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from voiceline.store.errors import StoreError
from voiceline.store.schema import REVISION, installation
from voiceline.store.vault import KeyFile, Vault

if TYPE_CHECKING:
    import psycopg

log = logging.getLogger(__name__)

PATIENCE = 10
"""Seconds to wait for another writer."""

POSTGRES_WRITERS = 10

# How a transaction begins, in SQLite and in PostgreSQL. On PostgreSQL writers run side by side and
# lock the rows they need, unless one is alone: such as a migration or an enrolment.
_READ = "BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
_WRITE = "BEGIN IMMEDIATE", "SELECT pg_advisory_xact_lock_shared(hashtext('voiceline'))"
_ALONE = "BEGIN IMMEDIATE", "SELECT pg_advisory_xact_lock(hashtext('voiceline'))"


@dataclass(frozen=True)
class Transaction:
    """What every query takes."""

    sql: Connection
    vault: Vault


class Store:
    """A database, brought up to date as it opens, and the key to what is sealed in it."""

    def __init__(
        self, database: Path | str, key_file: Path, *, create: bool = True, phrase: str = ""
    ) -> None:
        """`database` is an SQLite file or a PostgreSQL URL.

        `phrase` is the one in the settings, which voiceprints of format 1 are taken to have.
        """
        self.keys = KeyFile(key_file)
        self._sqlite = isinstance(database, Path)
        self._commits = True
        self._writers = threading.Semaphore(1 if self._sqlite else POSTGRES_WRITERS)
        with _as_store_error():
            self._engine = _sqlite(database) if isinstance(database, Path) else _postgres(database)
        try:
            self._vault = self._prepare(create, phrase)
        except StoreError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Sees the store as it stood at one moment."""
        with self._begin(_READ) as sql:
            yield self._unlocked(sql)

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk once it returns."""
        with self._turn(), self._begin(_ALONE if alone else _WRITE) as sql:
            yield self._unlocked(sql)
            if self._commits:
                sql.commit()

    def for_rehearsal(self) -> Self:
        """The same store, except that whatever is written is rolled back."""
        rehearsal = copy(self)
        rehearsal._commits = False
        return rehearsal

    def scrub(self) -> None:
        """Clear away the copies that the database keeps of what has been deleted."""
        with _as_store_error(), self._engine.connect() as sql:
            if not self._sqlite:
                sql.execution_options(isolation_level="AUTOCOMMIT")
                sql.exec_driver_sql("VACUUM voiceprints, fingerprints, recordings")
                return
            # In short tries, since a checkpoint that waits for a reader holds up every claim.
            sql.detach()
            sql.exec_driver_sql("PRAGMA busy_timeout=50")
            for _ in range(round(10 * PATIENCE)):
                if not sql.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    return
                time.sleep(0.05)
        log.warning("a long reader keeps deleted data in the write-ahead log until the next expiry")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Our threads queue here, because SQLite's own wait for a writer sleeps in long steps."""
        if not self._writers.acquire(timeout=PATIENCE):
            raise StoreError("the store failed: database is locked")
        try:
            yield
        finally:
            self._writers.release()

    @contextmanager
    def _begin(self, statements: tuple[str, str]) -> Iterator[Connection]:
        with _as_store_error(), self._engine.connect() as sql:
            sql.begin()
            _directly(sql, statements[0 if self._sqlite else 1])
            yield sql

    def _unlocked(self, sql: Connection) -> Transaction:
        """Another process may have changed the key since the last transaction."""
        key_id, vault = _key_id(sql), self._vault
        if key_id != vault.key_id:
            vault = self._vault = self.keys.find(key_id)
        return Transaction(sql, vault)

    def _prepare(self, create: bool, phrase: str) -> Vault:
        with self._begin(_READ) as sql:
            if _revision(sql) == REVISION:
                return self.keys.find(_key_id(sql))

        from voiceline.store.migrations import upgrade

        with self._begin(_ALONE) as sql:
            revision = _revision(sql)
            if revision is None and not create:
                raise StoreError("it is not a store of voiceline's")
            upgrade(sql, revision, phrase)
            if revision is None:  # only a store that has never had a key may be given one
                first = self.keys.vaults()[-1] if self.keys.path.exists() else self.keys.add()
                sql.execute(installation.insert().values(key_id=first.key_id))
            vault = self.keys.find(_key_id(sql))
            sql.commit()
            return vault


def _sqlite(file: Path) -> Engine:
    if not file.exists():
        file.touch(0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": PATIENCE, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _: object) -> None:
        for pragma in "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON":
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres(url: str) -> Engine:
    address = make_url(url).set(drivername="postgresql+psycopg")
    try:
        engine = create_engine(
            address, connect_args={"connect_timeout": PATIENCE}, pool_pre_ping=True
        )
    except ImportError:
        raise StoreError("PostgreSQL needs psycopg: install the extra `postgresql`") from None

    @event.listens_for(engine, "connect")
    def set_up(connection: "psycopg.Connection", _: object) -> None:
        connection.execute(f"SET lock_timeout = '{PATIENCE}s'")
        # A node that vanishes in mid-claim must not hold its customer's row for ever.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()

    return engine


def _directly(sql: Connection, statement: str) -> DBAPICursor:
    """For what begins every transaction: going through SQLAlchemy adds 5 % to a claim."""
    cursor = sql.connection.cursor()
    try:
        cursor.execute(statement)
    except sql.dialect.loaded_dbapi.Error as error:
        raise DBAPIError(statement, None, error) from error
    return cursor


def _key_id(sql: Connection) -> str:
    rows = _directly(sql, "SELECT key_id FROM installation").fetchall()
    return str(rows[0][0]) if rows else "none"


def _revision(sql: Connection) -> str | None:
    if not sql.dialect.has_table(sql, "alembic_version"):
        return None
    revision: str | None = sql.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, OSError) as error:
        # The driver's own words, without the statement and its values.
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise StoreError(f"the store failed: {' '.join(str(cause).split())}") from error
