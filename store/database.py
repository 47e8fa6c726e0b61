"""Opening the store, and its transactions."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select, text
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from voiceline.store.backend import LONG_PATIENCE, Access, Backend
from voiceline.store.errors import StoreError
from voiceline.store.schema import REVISION, installation
from voiceline.store.sqlite import SQLite
from voiceline.store.vault import KeyFile, KeyRecord, Vault

log = logging.getLogger(__name__)

PATIENCE = 5
"""Seconds to wait for another writer, or for a server to answer."""

Correction = Callable[[Connection], None]

_KEY_RECORD = select(*installation.c[KeyRecord._fields])


@dataclass(frozen=True)
class Transaction:
    """What every query takes."""

    sql: Connection
    vault: Vault
    corrections: list[Correction] = field(default_factory=list)
    """What to run if the commit gets no answer, since it may have gone through all the same."""


class Store:
    """A database, brought up to date as it opens, and the key to what is sealed in it."""

    def __init__(
        self,
        database: Path | str | Backend,
        key_file: Path,
        *,
        create: bool = True,
        phrase: str = "",
    ) -> None:
        """`database` is an SQLite file, a PostgreSQL URL or a scratch database.

        `phrase` is the one in the settings, which voiceprints of format 1 are taken to have.
        """
        self.keys = KeyFile(key_file)
        self._commits = True
        self._corrections: list[Correction] = []
        self._vaults: dict[KeyRecord, Vault] = {}
        with _as_store_error():
            self._backend = _backend(database)
        try:
            self._prepare(create, phrase)
        except StoreError:
            self.close()
            raise

    @contextmanager
    def reading(self, *, long: bool = False) -> Iterator[Transaction]:
        """Sees the store as it stood at one moment. `long` is for a job on all of it."""
        self._correct()
        with self._begin("read", long) as sql:
            yield Transaction(sql, self._vault(sql))

    @contextmanager
    def writing(self, *, alone: bool = False, long: bool = False) -> Iterator[Transaction]:
        """All or nothing, and on disk once it returns. `alone` keeps every other writer out."""
        self._correct()
        with self._begin("alone" if alone else "write", long) as sql:
            yield (tx := Transaction(sql, self._vault(sql)))
            try:
                if self._commits:
                    self._backend.commit(sql, _seconds(long))
            except DBAPIError as error:
                if error.connection_invalidated:
                    self._corrections += tx.corrections
                raise

    def for_rehearsal(self) -> Self:
        """The same store, except that whatever is written is rolled back."""
        rehearsal = copy(self)
        rehearsal._commits = False
        return rehearsal

    def scrub(self, *, names: bool = False, long: bool = False) -> None:
        """Clear away the copies that the database keeps of what has been deleted.

        `names` includes what is kept unencrypted, for which PostgreSQL holds up claims briefly.
        `long` includes a large call log there, which may take minutes but holds nothing up.
        The deletion has happened whatever comes of this, so a failure is only logged.
        """
        try:
            with _as_store_error():
                self._backend.scrub(names=names)
                if long:
                    self._backend.scrub_log()
        except StoreError as error:
            log.warning("copies of deleted data stay on disk until the next expiry: %s", error)

    def close(self) -> None:
        self._backend.close()

    @contextmanager
    def _begin(self, access: Access, long: bool = False) -> Iterator[Connection]:
        with _as_store_error(), self._backend.begin(access, _seconds(long)) as sql:
            yield sql

    def _correct(self) -> None:
        """Alone, so that the commits which got no answer have by now gone one way or the other."""
        if due := self._corrections[:]:
            with self._begin("alone") as sql:
                for correction in due:
                    correction(sql)
                sql.commit()
            for correction in due:
                with suppress(ValueError):  # another thread ran it too
                    self._corrections.remove(correction)

    def _vault(self, sql: Connection) -> Vault:
        """Another process may have changed the key since the last transaction."""
        record = KeyRecord(*sql.execute(_KEY_RECORD).first() or ("none", None, None))
        if (vault := self._vaults.get(record)) is None:
            vault = self.keys.vault_for(record)
            self._vaults = {record: vault}
        return vault

    def _prepare(self, create: bool, phrase: str) -> None:
        with self._begin("read") as sql:
            if _revision(sql) == REVISION:
                self._vault(sql)
                return

        from voiceline.store.migrations import upgrade

        with self._begin("alone", long=True) as sql:
            revision = _revision(sql)
            if revision is None and not create:
                raise StoreError("it is not a store of voiceline's")
            upgrade(sql, revision, phrase)
            if revision is None:  # only a store that has never had a key may be given one
                if not self.keys.path.exists():
                    self.keys.add(Vault.new())
                sql.execute(installation.insert().values(key_id=self.keys.vaults()[-1].key_id))
            self._vault(sql)
            sql.commit()


def _backend(database: Path | str | Backend) -> Backend:
    if isinstance(database, Path):
        return SQLite(database, PATIENCE)
    if isinstance(database, str):
        try:
            from voiceline.store.postgres import Postgres
        except ImportError:
            raise StoreError("PostgreSQL needs psycopg: install the extra `postgresql`") from None
        return Postgres(database, PATIENCE)
    return database


def _seconds(long: bool) -> float:
    return LONG_PATIENCE if long else PATIENCE


def _revision(sql: Connection) -> str | None:
    if not sql.dialect.has_table(sql, "alembic_version"):
        return None
    revision: str | None = sql.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, sqlite3.Error, OSError) as error:
        # The driver's own words, without the statement and its values.
        cause = error.orig if isinstance(error, DBAPIError) else error
        raise StoreError(f"the store failed: {' '.join(str(cause).split())}") from error
