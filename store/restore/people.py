"""Restoring customers and their enrolments from a store's own backup."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Table, select

from voiceline.store import audit, erasures
from voiceline.store.copying import Damage, Row, batches, copy_rows, reseal, rows_with
from voiceline.store.customers import BY_OPERATOR, Columns, delete, edit
from voiceline.store.database import Transaction
from voiceline.store.folding import same_name
from voiceline.store.restore import Restored
from voiceline.store.schema import ENROLMENT, LINKS, challenges, codes, customers, groups


class People:
    """A person is known by when they were added, and each factor by when it was enrolled."""

    def __init__(self, backup: Transaction, store: Transaction, now: datetime, actor: str) -> None:
        self._backup, self._store, self._now, self._actor = backup, store, now, actor
        self._theirs, self._ours = _parts(backup), _parts(store)
        self._done = Restored()
        before = erasures.every(backup)
        self.erased = {id: it for id, it in erasures.every(store).items() if it != before.get(id)}
        """The IDs that have been deleted, reset, expired or reverted since the backup."""

    def same(self, part: Table = customers) -> set[str]:
        """The IDs under which the store and the backup have the same person, or the same factor."""
        ours = {(id, parts[part]) for id, parts in self._ours.items() if part in parts}
        return {id for id, parts in self._theirs.items() if (id, parts.get(part)) in ours}

    def restore(self, revert: Collection[str] | None, damage: Damage) -> Restored:
        """`revert` names the people to take whole; None means everybody."""
        everyone, done = sorted(self._ours.keys() | self._theirs.keys()), self._done
        reverted = set(everyone if revert is None else revert)
        self._make_room(reverted)
        damaged = {id for table in ENROLMENT for id in damage[table]} - reverted
        for table in ENROLMENT:  # a reverted template loses what it has learnt since
            self._overwrite(table, self.same(table) & (reverted | damage[table].keys()))
            done.still_damaged += sorted(damage[table].keys() - reverted - self.same(table))
        filled = self._fill_in(reverted)
        self._take_details(self.same() & (reverted | filled), reverted)

        done.reverted = sorted((reverted & self.same()).difference(done.brought_back))
        others = *reverted, *done.brought_back, *done.still_damaged
        done.repaired = sorted((filled | damaged).difference(others))
        done.left = [id for id in everyone if self._ours.get(id) != self._theirs.get(id)]
        return done

    def _make_room(self, reverted: set[str]) -> None:
        """Erase the people and enrolments that the backup does not have under these IDs."""
        same = self.same()
        for id in sorted(reverted & self._ours.keys()):
            if id not in same:
                delete(self._store, id)
                self._done.removed.append(id)
                del self._ours[id]
            elif self._ours[id] != self._theirs[id]:
                erasures.erase_enrolment(self._store, id)
                self._drop_codes(id)
                self._ours[id] = {customers: self._ours[id][customers]}
        audit.note_each(self._store, self._actor, "delete", self._done.removed)
        audit.note_each(self._store, self._actor, "revert", sorted(reverted & self._theirs.keys()))

    def _overwrite(self, table: Table, ids: set[str]) -> None:
        """In place, so that the cohort stays."""
        for rows in rows_with(self._backup, table, "customer", ids):
            for row in rows:
                reseal(row, table, self._backup.vault, self._store.vault)
                this = table.update().where(table.c.customer == row["customer"])
                self._store.sql.execute(
                    this, {c: row[c] for c in ("sealed", "version") if c in row}
                )

    def _fill_in(self, reverted: set[str]) -> set[str]:
        """Add the parts that were lost or are asked for, but never mix two enrolments."""
        lacking = {
            id: parts.keys() - self._ours.get(id, {}).keys()
            for id, parts in self._theirs.items()
            if self._ours.get(id, {}).items() < parts.items()
            and (id in reverted or id not in self.erased)
        }
        self._bring_back(sorted(lacking.keys() - self._ours.keys()))
        self._ours |= {id: self._theirs[id] for id in lacking}
        for table in ENROLMENT:
            arriving = {id for id, parts in lacking.items() if table in parts}
            copy_rows(self._backup, self._store, table, "customer", arriving)
            if arriving and table in LINKS:
                self._link(LINKS[table], arriving, self.same(table))
        return set(lacking)

    def _bring_back(self, ids: list[str]) -> None:
        for rows in rows_with(self._backup, customers, "id", ids):
            self._take_groups(rows)
            for row in rows:
                erased = self.erased.get(row["id"])
                if erased and erased.restricted_at not in (None, row["restricted_at"]):
                    row["suspended_by"] = BY_OPERATOR
                    self._done.suspended.append(row["id"])
            self._store.sql.execute(customers.insert(), rows)
        audit.note_each(self._store, self._actor, "suspend", self._done.suspended)
        self._done.brought_back = ids

    def _link(self, links: Table, arriving: set[str], enrolled: set[str]) -> None:
        for rows in batches(self._backup, links, select(links)):
            ends = ((row, {row["customer"], row["neighbour"]}) for row in rows)
            if wanted := [row for row, pair in ends if pair <= enrolled and pair & arriving]:
                self._store.sql.execute(links.insert(), wanted)

    def _take_details(self, ids: set[str], reverted: set[str]) -> None:
        """A voice goes with its name, so the ID either takes that name or is held."""
        ours, theirs = (_rows(tx, ids) for tx in (self._store, self._backup))
        changes = {}
        for id in ids:
            now, then = ours[id], theirs[id]
            wanted = _reverted(now, then) if id in reverted else {}
            if not same_name(now["name"], then["name"]):
                wanted.setdefault("former_name", then["name"])
                self._drop_codes(id)
            if different := {c: value for c, value in wanted.items() if value != now[c]}:
                changes[id] = different
        self._take_groups(changes.values())
        edit(self._store, changes, self._now)

    def _take_groups(self, members: Iterable[Columns]) -> None:
        names = {member["group"] for member in members if member.get("group")}
        names.difference_update(self._store.sql.scalars(select(groups.c.name)))
        copy_rows(self._backup, self._store, groups, "name", names)

    def _drop_codes(self, id: str) -> None:
        for table in codes, challenges:
            self._store.sql.execute(table.delete().where(table.c.customer == id))


def _parts(tx: Transaction) -> dict[str, dict[Table, datetime]]:
    parts: dict[str, dict[Table, datetime]] = {}
    for table, made_at in {customers: customers.c.added_at, **ENROLMENT}.items():
        for id, at in tx.sql.execute(select(table.primary_key.columns[0], made_at)):
            parts.setdefault(id, {})[table] = at
    return parts


def _rows(tx: Transaction, ids: set[str]) -> dict[str, Row]:
    return {row["id"]: row for rows in rows_with(tx, customers, "id", ids) for row in rows}


def _reverted(now: Row, then: Row) -> Columns:
    """The backup's details, except that no restriction is lifted."""
    scheduled = now if now["hours"] or now["group"] else then
    return {column: then[column] for column in ("name", "note", "email", "former_name")} | {
        "exempt": now["exempt"] or then["exempt"],
        "suspended_by": now["suspended_by"] or then["suspended_by"],
        "ends_at": min(filter(None, (now["ends_at"], then["ends_at"])), default=None),
        "hours": scheduled["hours"],
        "group": scheduled["group"],
    }
