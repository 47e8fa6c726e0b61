"""PostgreSQL, with a deadline on every wait for the server."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout
from sqlalchemy import Connection, Table, create_engine, event, func, make_url, select

from voiceline.store.backend import LONG_PATIENCE, Access, Backend, turn
from voiceline.store.rewrite import rewrite_log
from voiceline.store.schema import SEALED, alerts, calls, customers, installation

T = TypeVar("T")

WRITERS = 10
"""At once on one node, which leaves five of the pool's connections to readers."""

SERVER_SHARE = 0.8
"""The server gives up after this share of a deadline, so silence past it means that it is stuck."""

RETRY_AFTER = 2
"""Seconds after a silence in which we fail at once, so that no caller waits for it twice."""

LARGEST_REWRITE = 64 << 20
"""Bytes of call log. Claims wait while a smaller one is rewritten. A larger is for `scrub_log`."""

# Writers run side by side and lock the rows that they need, unless one is alone.
_BEGIN: dict[Access, str] = {
    "read": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "write": "SELECT pg_advisory_xact_lock_shared(hashtext('voiceline'))",
    "alone": "SELECT pg_advisory_xact_lock(hashtext('voiceline'))",
}


class Postgres(Backend):
    def __init__(self, url: str, patience: float) -> None:
        self._patience = patience
        self._queue = threading.Semaphore(WRITERS)
        self._retry_at = 0.0
        self.engine = create_engine(
            make_url(url).set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": round(patience) or 1},
            pool_pre_ping=True,
            pool_timeout=patience,
        )
        event.listen(self.engine, "do_connect", self._connect)

    @contextmanager
    def begin(self, access: Access, seconds: float) -> Iterator[Connection]:
        queue = nullcontext() if access == "read" else turn(self._queue, seconds)
        with queue, self._connection(seconds) as sql:
            if seconds != self._patience:
                for timeout in "statement_timeout", "idle_in_transaction_session_timeout":
                    sql.exec_driver_sql(f"SET LOCAL {timeout} = {_server_limit(seconds)}")
            sql.exec_driver_sql(_BEGIN[access])
            yield sql

    def commit(self, sql: Connection, seconds: float) -> None:
        # A server that was stuck would else find our COMMIT when it woke, long after we gave up.
        limit = _server_limit(seconds)
        sql.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {limit}")
        sql.commit()

    def scrub(self, *, names: bool) -> None:
        """A plain vacuum frees a row's space but leaves its bytes. Only a rewrite removes them."""
        self._vacuum("SKIP_LOCKED", SEALED)
        if names:
            with self.begin("alone", self._patience) as sql:  # outwait those who still see the rows
                short_log = [] if _is_large(sql) else [calls]
            self._vacuum("FULL", [customers, installation, alerts, *short_log])

    def scrub_log(self) -> None:
        with self._upkeep() as sql:
            if _is_large(sql):
                rewrite_log(sql)

    def _vacuum(self, option: str, tables: list[Table]) -> None:
        with self._upkeep() as sql:
            sql.exec_driver_sql(f"VACUUM ({option}) {', '.join(table.name for table in tables)}")

    @contextmanager
    def _upkeep(self) -> Iterator[Connection]:
        with self._connection(LONG_PATIENCE) as sql:
            sql.execution_options(isolation_level="AUTOCOMMIT")
            sql.detach()
            # Claims queue behind us while we wait for a lock. We give up within the second that
            # the server takes to notice a deadlock, so that it never ends a claim to break one.
            sql.exec_driver_sql("SET statement_timeout = 0; SET lock_timeout = '900ms'")
            yield sql

    @contextmanager
    def _connection(self, seconds: float) -> Iterator[Connection]:
        with self.engine.connect() as sql:
            driver: Any = sql.connection.driver_connection
            driver.patience = seconds
            try:
                yield sql
            finally:
                driver.patience = self._patience

    def _connect(self, _: object, __: object, args: Any, options: Any) -> "_Connection":
        """After a silence SQLAlchemy drops its whole pool, so every use of the store comes here."""
        if time.monotonic() < self._retry_at:
            raise ConnectionTimeout("PostgreSQL is not answering")
        try:
            connection = _Connection.connect(*args, **options)
        except ConnectionTimeout:
            self.note_silence()
            raise
        connection.server, connection.patience = self, self._patience
        connection.execute(f"SET statement_timeout = {_server_limit(self._patience)}".encode())
        # A node that vanishes in mid-claim must not hold its customer's row for ever.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()
        return connection

    def note_silence(self) -> None:
        self._retry_at = time.monotonic() + RETRY_AFTER


class _Connection(psycopg.Connection[Any]):
    """Closes itself if the server is silent for too long, which libpq alone would never do."""

    server: Postgres
    patience: float

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        """psycopg waits here for every ping, query and commit."""
        try:
            return super().wait(self._with_deadline(gen), *args, **options)
        except ConnectionTimeout:
            self.server.note_silence()
            self.close()
            raise

    def _with_deadline(self, exchange: PQGen[T]) -> PQGen[T]:
        try:
            wanted = next(exchange)
            while True:
                deadline = time.monotonic() + self.patience
                while not (ready := (yield wanted)):  # psycopg comes back ten times a second
                    if time.monotonic() > deadline:
                        raise ConnectionTimeout(f"PostgreSQL gave no answer in {self.patience:g} s")
                wanted = exchange.send(ready)
        except StopIteration as done:
            result: T = done.value
            return result


def _is_large(sql: Connection) -> bool:
    size: int = sql.execute(select(func.pg_total_relation_size(calls.name))).scalar_one()
    return size >= LARGEST_REWRITE


def _server_limit(seconds: float) -> int:
    """In milliseconds."""
    return round(1000 * SERVER_SHARE * seconds)
