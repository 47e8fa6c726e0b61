"""What the store needs of a database. sqlite.py and postgres.py each provide it."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

from sqlalchemy import Connection, Engine

from voiceline.store.errors import StoreError

Access = Literal["read", "write", "alone"]
"""A transaction that is alone keeps every other writer out, on any node."""

LONG_PATIENCE = 3600
"""Seconds that any one wait may last in a job on the whole store, such as a backup."""

LOCKED = "the store failed: database is locked"


class Backend(ABC):
    engine: Engine

    @abstractmethod
    def begin(self, access: Access, seconds: float) -> AbstractContextManager[Connection]:
        """A transaction in which no wait lasts longer than `seconds`."""

    def commit(self, sql: Connection, seconds: float) -> None:
        sql.commit()

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def scrub(self, *, names: bool) -> None:
        """See `Store.scrub`."""

    def scrub_log(self) -> None:  # noqa: B027
        """Whatever `scrub` leaves of deleted callers, because it would take too long."""


@contextmanager
def turn(queue: threading.Semaphore, seconds: float) -> Iterator[None]:
    if not queue.acquire(timeout=seconds):
        raise StoreError(LOCKED)
    try:
        yield
    finally:
        queue.release()
