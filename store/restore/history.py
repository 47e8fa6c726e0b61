"""The logs, recordings and fingerprints: a restore only adds what the store lacks."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import count

from sqlalchemy import Table, bindparam, func, select

from voiceline.store.copying import Row, advance_serial, batches, reseal, rows_with
from voiceline.store.database import Transaction
from voiceline.store.errors import SealError
from voiceline.store.schema import audit, calls, customers, fingerprints, outbox, recordings


class History:
    """What a backup has and a store lacks. Finding it is slow, so that is done under no lock."""

    def __init__(self, backup: Transaction, store: Transaction, recorded_after: datetime) -> None:
        self._backup = backup
        self._moved: dict[int, int] = {}
        """The store's serial for a call of the backup's, where the two differ."""

        self.calls = set(self._missing_calls(store))
        self.actions = actions(backup).keys() - actions(store).keys()
        self._recordings = list(self._missing_recordings(store, recorded_after))
        self._damaged_fingerprints: list[int] = []
        self._fingerprints = list(self._missing_fingerprints(store))

    def add_to(
        self, store: Transaction, deleted: Collection[str], expired: Collection[str]
    ) -> None:
        """Nothing comes back of the `deleted`, and no fingerprint of the `expired`."""
        backup, known = self._backup, actions(self._backup)
        for rows in rows_with(backup, audit, "serial", map(known.get, self.actions)):
            self._insert(store, audit, rows)
        for rows in rows_with(backup, calls, "serial", self.calls):
            for row in rows:
                if row["customer"] in deleted:
                    row |= {"customer": None, "caller_id": None}
            self._moved |= self._insert(store, calls, rows)
        for rows in batches(backup, outbox, select(outbox)):
            self._insert(store, outbox, [row for row in rows if row["call"] in self.calls])
        for rows in rows_with(backup, recordings, "call", self._recordings):
            rows = [row for row in rows if row["customer"] not in deleted]
            damaged = recordings.c.call.in_(self._serial(row["call"]) for row in rows)
            store.sql.execute(recordings.delete().where(damaged))
            self._insert(store, recordings, rows)

        for serial in self._damaged_fingerprints:
            store.sql.execute(fingerprints.delete().where(fingerprints.c.serial == serial))
        wanted = set(store.sql.scalars(select(customers.c.id))).difference(deleted, expired)
        for rows in rows_with(backup, fingerprints, "serial", self._fingerprints):
            self._insert(store, fingerprints, [row for row in rows if row["customer"] in wanted])

    def name_again(self, store: Transaction, returned: Collection[str]) -> None:
        """Give customers who are brought back the calls that deleting them made anonymous."""
        blank = calls.c.serial == bindparam("this"), calls.c.customer.is_(None)
        for rows in rows_with(self._backup, calls, "customer", returned):
            names = [
                {"this": self._serial(row["serial"])}
                | {column: row[column] for column in ("customer", "caller_id")}
                for row in rows
            ]
            store.sql.execute(calls.update().where(*blank), names)

    def _missing_calls(self, store: Transaction) -> Iterator[int]:
        """A call is known by its ID and time, since each store gives out its own serials."""
        entries = select(*calls.c["serial", "call", "at"])
        for rows in batches(self._backup, calls, entries):
            alike = store.sql.execute(entries.where(calls.c.call.in_(r["call"] for r in rows)))
            serials: dict[tuple[str, datetime], list[int]] = {}
            for serial, call, at in alike:
                serials.setdefault((call, at), []).append(serial)
            for row in rows:
                if not (found := serials.get((row["call"], row["at"]))):
                    yield row["serial"]
                elif row["serial"] not in found:
                    self._moved[row["serial"]] = found[0]

    def _missing_recordings(self, store: Transaction, after: datetime) -> Iterator[int]:
        for call in self._backup.sql.scalars(
            select(recordings.c.call).where(recordings.c.at > after)
        ):
            same = select(recordings).where(recordings.c.call == self._serial(call))
            row = None if call in self.calls else store.sql.execute(same).first()
            if not (row and _opened(store, recordings, row.customer, row.sealed)):
                yield call

    def _missing_fingerprints(self, store: Transaction) -> Iterator[int]:
        backup = self._backup
        theirs = select(*fingerprints.c["serial", "sealed"])
        theirs = theirs.where(fingerprints.c.customer == bindparam("this"))
        for customer in backup.sql.scalars(select(fingerprints.c.customer).distinct()).all():
            present = set()
            for serial, sealed in store.sql.execute(theirs, {"this": customer}):
                if data := _opened(store, fingerprints, customer, sealed):
                    present.add(data)
                else:
                    self._damaged_fingerprints.append(serial)
            for serial, sealed in backup.sql.execute(theirs, {"this": customer}):
                if backup.vault.unseal(sealed, fingerprints.name, customer) not in present:
                    yield serial

    def _serial(self, call: int) -> int:
        return self._moved.get(call, call)

    def _insert(self, store: Transaction, table: Table, rows: list[Row]) -> dict[int, int]:
        """Rows keep their serials, and so their order, where those are free. Gives the others'."""
        if not rows:
            return {}
        moved = self._new_serials(store, table, rows) if "serial" in table.c else {}
        for row in rows:
            if row.get("serial") in moved:
                row["serial"] = moved[row["serial"]]
            if isinstance(row.get("call"), int):
                row["call"] = self._serial(row["call"])
            if "sealed" in row:
                reseal(row, table, self._backup.vault, store.vault)
        store.sql.execute(table.insert(), rows)
        advance_serial(store, table)
        return moved

    def _new_serials(self, store: Transaction, table: Table, rows: list[Row]) -> dict[int, int]:
        serial = table.c.serial
        taken = store.sql.scalars(select(serial).where(serial.in_(row["serial"] for row in rows)))
        highest = max(tx.sql.scalar(select(func.max(serial))) or 0 for tx in (store, self._backup))
        return dict(zip(sorted(taken), count(highest + 1), strict=False))


def actions(tx: Transaction, *kinds: str) -> dict[tuple[datetime, str, str], int]:
    """The serial of each entry in the audit log, or of each of these kinds, by what it says."""
    entries = select(*audit.c["at", "action", "subject", "serial"])
    rows = tx.sql.execute(entries.where(audit.c.action.in_(kinds)) if kinds else entries)
    return {(at, action, subject): serial for at, action, subject, serial in rows}


def _opened(tx: Transaction, table: Table, customer: str, sealed: bytes) -> bytes | None:
    try:
        return tx.vault.unseal(sealed, table.name, customer)
    except SealError:
        return None
