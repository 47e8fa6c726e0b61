"""Bringing the customers into step with a staff list.

The list is compared with the store under no lock, and only the differences are written, so that
calls do not wait while a long list is read.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from msgspec import msgpack

from voiceline.ivr.admin.problems import Problems
from voiceline.ivr.admin.staff_list import Listed, StaffList
from voiceline.ivr.errors import ConflictError, InputError
from voiceline.ivr.home import Home
from voiceline.ivr.lists.table import CutOffError
from voiceline.ivr.verification.restrictions import shut_out
from voiceline.store import audit, customers, groups, imports
from voiceline.store.customers import BY_LIST, BY_OPERATOR, RESTRICTING, Columns, Details
from voiceline.store.database import Transaction
from voiceline.store.folding import same_name

_BATCH = 1000


@dataclass
class Changes:
    """What an import did or, in a dry run, would do. Customers go by their IDs."""

    read_as: str
    """The encoding of a text file, or the sheet of a workbook."""

    unused_columns: list[str]
    added: list[str] = field(default_factory=list)
    changed: dict[str, dict[str, tuple[Any, Any]]] = field(default_factory=dict)
    """The old and the new value of each field that differs."""

    unchanged: int = 0
    suspended: list[str] = field(default_factory=list)
    resumed: list[str] = field(default_factory=list)
    still_suspended: list[str] = field(default_factory=list)
    """Listed, but waiting for an operator to resume them."""

    missing: list[str] = field(default_factory=list)
    """Not listed, and yet not suspended."""

    held: list[str] = field(default_factory=list)
    """Enrolled or exempt under another name, and waiting for an operator since any list."""

    codes_withdrawn: list[str] = field(default_factory=list)
    """Given another name before they enrolled, so their code may be with somebody else."""

    end_kept: list[str] = field(default_factory=list)
    """The list would lift or put off an end date that an operator gave them."""

    left_out: list[str] = field(default_factory=list)
    """The rows that have no ID, each with its place."""

    names: dict[str, str] = field(default_factory=dict)
    """Of the customers above, by ID."""

    def summary(self) -> str:
        counts = {name: len(getattr(self, name)) for name in ("changed", "suspended", "resumed")}
        others = "".join(f", {count} {name}" for name, count in counts.items())
        held = f"; {len(self.held)} held" if self.held else ""
        return f"{len(self.added)} added{others}, {self.unchanged} unchanged{held}"


class Import:
    """Works out the changes when it is created. `apply` then makes all of them, or none."""

    def __init__(self, home: Home, staff: StaffList, *, update: bool) -> None:
        self._home, self._name, self._update = home, staff.name, update
        self.changes = Changes(staff.read_as, staff.unused, left_out=staff.left_out)
        self._problems = staff.problems
        self._listed: set[str] = set()
        self._new: list[bytes] = []  # packed, since as objects they take ten times the memory
        self._back: dict[str, bool] = {}
        """Those whom an earlier list suspended, and whether they are back under the same name."""

        self._renamed: list[str] = []
        self._listed_ends: dict[str, Columns] = {}
        with home.store.reading(long=True) as tx:
            self._compare(tx, staff.people(groups.names(tx)))
            self._to_hold(tx)
        self._resumed: list[str] = []
        if staff.has_statuses:
            self._resume()

    def suspend_missing(self, most: int | None) -> None:
        """Also resume those whom a list suspended, if they are back."""
        changes = self.changes
        count = len(changes.missing)
        if count > (self._active // 5 if most is None else most):
            raise ConflictError(
                f"{self._name} lacks {count} of {self._active} customers, such as"
                f" {', '.join(changes.missing[:3])}. If the list is complete, allow that many"
                f" suspensions with --max-suspended {count}"
            )
        changes.suspended, changes.missing = changes.suspended + changes.missing, []
        self._resume()

    def _resume(self) -> None:
        changes = self.changes
        self._resumed = [id for id, same in self._back.items() if same]
        changes.resumed = [*dict.fromkeys(changes.resumed + self._resumed)]
        changes.still_suspended = [id for id in changes.still_suspended if not self._back.get(id)]

    def apply(self, actor: str, options_to_remember: dict[str, Any] | None = None) -> None:
        changes, now = self.changes, self._home.now()
        edits = {id: {f: new for f, (_, new) in it.items()} for id, it in changes.changed.items()}
        with self._home.store.writing(long=True) as tx:
            for packed in self._new:
                rows = msgpack.decode(packed)
                if taken := customers.details(tx, [row["id"] for row in rows]):
                    raise ConflictError(f"customer {min(taken)} was added meanwhile: try again")
                customers.add_rows(tx, rows, now)
            holds = self._to_hold(tx)  # again, since anyone may have enrolled meanwhile
            customers.edit(tx, {id: {"former_name": name} for id, name in holds.items()}, now)
            for id in self._renamed:
                customers.drop_code(tx, id)
            customers.edit(tx, edits, now)
            customers.edit(tx, self._listed_ends, now)
            customers.change_suspension(tx, changes.suspended, None, BY_LIST, now)
            customers.change_suspension(tx, self._resumed, BY_LIST, None, now)
            # The next list would find the name unchanged, and resume them.
            renamed = [id for id, same in self._back.items() if not same]
            customers.change_suspension(tx, renamed, BY_LIST, BY_OPERATOR, now)
            restricted = [id for id, columns in edits.items() if RESTRICTING & columns.keys()]
            audit.note_each(tx, actor, "add", changes.added)
            audit.note_each(tx, actor, "edit", edits)
            audit.note_each(tx, actor, "hold", holds)
            audit.note_each(tx, actor, "restrict", restricted)
            audit.note_each(tx, actor, "suspend", changes.suspended)
            audit.note_each(tx, actor, "resume", changes.resumed)
            what = changes.summary() if self._update else f"{len(changes.added)} customers"
            audit.note(tx, actor, "import", what)
            if options_to_remember is not None:
                imports.remember(tx, options_to_remember)

    def _to_hold(self, tx: Transaction) -> dict[str, str]:
        """The IDs whose voice or exemption would pass to another name, with their names now."""
        renamed, changes = customers.details(tx, self._renamed).values(), self.changes
        holds = {e.id: e.name for e in renamed if (e.has_enrolled or e.exempt) and not e.held}
        changes.held = sorted({*changes.held, *holds})
        changes.codes_withdrawn = sorted(e.id for e in renamed if e.has_code and not e.has_enrolled)
        return holds

    def _compare(self, tx: Transaction, people: Iterator[Listed]) -> None:
        places: dict[str, str] = {}
        """Where in the list each new ID is that may have lost its leading zeros."""

        changes, stored = self.changes, customers.count(tx)
        while batch := list(islice(people, _BATCH)):
            known = customers.details(tx, [person.id for person in batch]) if stored else {}
            new = []
            for person in batch:
                id, columns = person.id, person.columns
                if id in self._listed:
                    self._problems.add(person.where, f"customer {id} is listed twice")
                elif id in known and not self._update:
                    exists = "the customer already exists. To change them, add --update"
                    self._problems.add(person.where, exists)
                elif id in known:
                    self._compare_one(known[id], person)
                else:
                    changes.added.append(id)
                    changes.suspended += [id] if person.is_active is False else []
                    changes.names |= {id: columns["name"]} if "name" in columns else {}
                    new.append({"id": id, "listed_end": columns.get("ends_at"), **columns})
                    if stored and (self._update or person.is_number):
                        places[id] = person.where
                self._listed.add(id)
            self._new += [msgpack.encode(new)] if new else []

        everyone = customers.suspensions(tx) if self._update or places else {}
        _check_zeros(places, everyone.keys() - self._listed, self._problems)
        if self._listed and _is_cut_off(person, changes.changed.get(person.id, {})):
            self._problems.add("", CutOffError(person.where))
        self._problems.check()
        if not self._listed:
            raise InputError(f"{self._name} names no customers")
        active = [id for id, suspended in everyone.items() if not suspended]
        self._active = len(active)
        if self._update:
            changes.missing = [id for id in active if id not in self._listed]
            changes.names |= {
                id: it.name for id, it in customers.details(tx, changes.missing).items()
            }

    def _compare_one(self, stored: Details, person: Listed) -> None:
        changes, id, now = self.changes, stored.id, self._home.now()
        columns = self._keeping_operators_end(stored, person.columns)
        pairs = ((name, getattr(stored, name), new) for name, new in columns.items())
        if differences := {name: (old, new) for name, old, new in pairs if old != new}:
            changes.changed[id] = differences
        same = "name" not in differences or same_name(*differences["name"])
        # Giving a name to somebody who has none changes nobody, unless they had left.
        if not same and (stored.name or shut_out(stored, now)):
            self._renamed.append(id)
        if stored.held:
            changes.held.append(id)
        if person.is_active is False:
            changes.suspended += [] if stored.suspended_by else [id]
        elif stored.suspended_by:
            changes.still_suspended.append(id)
        elif same and shut_out(stored, now) and not shut_out(stored._replace(**columns), now):
            changes.resumed.append(id)
        # A change of name must outlast this list, even if they are not yet active.
        if stored.suspended_by == BY_LIST and not (same and person.is_active is False):
            self._back[id] = same
        is_leaving = changes.suspended[-1:] == [id]
        changes.unchanged += not (differences or is_leaving)
        if differences or is_leaving or columns is not person.columns or shut_out(stored, now):
            changes.names[id] = columns.get("name", stored.name)

    def _keeping_operators_end(self, stored: Details, columns: Columns) -> Columns:
        """A list may bring an operator's end date forward, but never put it off."""
        if "ends_at" not in columns:
            return columns
        old, new = stored.ends_at, columns["ends_at"]
        if new != stored.listed_end:
            self._listed_ends[stored.id] = {"listed_end": new}
        if old and old != stored.listed_end and not (new and new <= old):
            self.changes.end_kept.append(stored.id)
            return columns | {"ends_at": old}
        return columns


def _is_cut_off(last: Listed, differences: dict[str, tuple[Any, Any]]) -> bool:
    """What is left of a cell may be nothing, another date, or the start of a name."""
    return any(
        new is None or (old and (not isinstance(old, str) or old.startswith(new)))
        for old, new in filter(None, map(differences.get, last.unsure))
    )


def _check_zeros(new: dict[str, str], unlisted: Collection[str], problems: Problems) -> None:
    """A spreadsheet turns 007 into 7, which would add a customer and leave the real one out."""
    by_value = {id.lstrip("0"): id for id in unlisted}
    for id, where in new.items():
        if other := by_value.get(id.lstrip("0")):
            problems.add(
                where,
                f"{id} is new, but customer {other} is not listed. If the list has lost"
                " leading zeros, say how many digits an ID has with --id-digits. If they are two"
                f" people, add {id} alone first",
            )
