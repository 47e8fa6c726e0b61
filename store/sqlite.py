"""SQLite: the home's own file, and the scratch copies that backups pass through."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

from filelock import lock_descriptor, unlock_descriptor
from sqlalchemy import URL, Connection, StaticPool, create_engine, event

from voiceline.store.backend import LOCKED, Access, Backend, turn
from voiceline.store.errors import StoreError
from voiceline.store.files import DRAFT, keep_owner, opened

MAGIC = b"SQLite format 3\0"


class SQLite(Backend):
    def __init__(self, file: Path, patience: float) -> None:
        if not file.exists():
            file.touch(0o600)
            keep_owner(file, of=file)  # SQLite gives its other files the same owner
        self._folder, self._patience = file.resolve().parent, patience
        self._queue = threading.Semaphore()
        self.engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": patience, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _set_up)

    @contextmanager
    def begin(self, access: Access, seconds: float) -> Iterator[Connection]:
        reading = access == "read"
        with nullcontext() if reading else self._lock(seconds), self.engine.connect() as sql:
            sql.begin()  # which SQLAlchemy leaves to the driver, and the driver to us
            sql.connection.cursor().execute("BEGIN" if reading else "BEGIN IMMEDIATE")
            yield sql

    def scrub(self, *, names: bool) -> None:
        """Pages are overwritten as rows are deleted, so only the write-ahead log has copies."""
        deadline = time.monotonic() + self._patience
        with self.engine.connect() as sql:
            # In short tries, since a checkpoint that waits for a reader holds up every claim.
            sql.detach()
            sql.exec_driver_sql("PRAGMA busy_timeout=50")
            while time.monotonic() < deadline:
                with self._lock(self._patience):
                    if not sql.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                        return
                time.sleep(0.05)
        raise StoreError("a long reader is using the write-ahead log")

    @contextmanager
    def _lock(self, seconds: float) -> Iterator[None]:
        """Keep out the writers and checkpoints of every other thread and process.

        Before 3.51.3, SQLite can lose a commit that is made just as another connection starts a
        checkpoint (its "WAL-reset bug"). Its own lock does not prevent that: the checkpoint that
        follows a commit runs without it. We lock the folder, because closing a second descriptor
        of the database would drop SQLite's locks.
        """
        deadline = time.monotonic() + seconds
        with turn(self._queue, seconds), opened(self._folder) as folder:
            while not lock_descriptor(folder, blocking=False):
                if time.monotonic() > deadline:
                    raise StoreError(LOCKED)
                time.sleep(0.001)
            try:
                yield
            finally:
                unlock_descriptor(folder)  # a forked child may share the descriptor


class Scratch(Backend):
    """A database for one thread, in a file with no name, so that a kill leaves nothing behind."""

    def __init__(self, file: BinaryIO, connection: sqlite3.Connection) -> None:
        self.file = file
        self.engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)

    @contextmanager
    def begin(self, access: Access, seconds: float) -> Iterator[Connection]:
        with self.engine.connect() as sql:
            sql.exec_driver_sql("PRAGMA journal_mode=OFF")  # a journal would have a name
            sql.exec_driver_sql("BEGIN")
            yield sql

    def scrub(self, *, names: bool) -> None:
        """It all goes when the file is closed."""

    def load(self, database: BinaryIO) -> None:
        """Start as a copy of a database file."""
        shutil.copyfileobj(database, self.file)
        self.file.seek(18)
        self.file.write(b"\1\1")  # in the header, these two bytes say that there is no log
        self.file.flush()


@contextmanager
def scratch(folder: Path | None = None) -> Iterator[Scratch]:
    with NamedTemporaryFile(prefix=DRAFT, dir=folder) as named:
        file = Path(named.name).open("r+b")  # noqa: SIM115
        connection = sqlite3.connect(named.name, isolation_level=None)
    with file:
        try:
            yield Scratch(file, connection)
        finally:
            connection.close()


def _set_up(connection: sqlite3.Connection, _: object) -> None:
    for pragma in "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON":
        connection.execute(f"PRAGMA {pragma}")
