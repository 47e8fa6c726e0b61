"""Reading people from a staff list, in a text file or a workbook."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from voiceline.ivr.admin.details import NONE, columns_for
from voiceline.ivr.admin.problems import Problems
from voiceline.ivr.admin.statuses import is_active
from voiceline.ivr.errors import InputError
from voiceline.ivr.ids import MAX_DIGITS, checked_id
from voiceline.ivr.lists.table import Absent, CutOffError, Header, NoHeaderError
from voiceline.ivr.lists.text import EncodingError, text_table
from voiceline.ivr.lists.workbook import (
    BrokenFormula,
    DressedNumber,
    Number,
    is_workbook,
    sheet_table,
)
from voiceline.ivr.times.listed import listed_end
from voiceline.ivr.times.moments import zone_named

T = TypeVar("T")

_NAME_PARTS = "firstname", "middlename", "lastname"
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|count)(?![\w.@+-])", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d]+(?![\w.@+-])")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a staff list. Columns go by their titles; see docs/people.md."""

    id_column: str | None = None
    name_columns: Sequence[str] = ()
    note_column: str | None = None
    email_column: str | None = None
    status_column: str | None = None
    active_statuses: Sequence[str] = ()
    group_column: str | None = None
    ends_column: str | None = None
    date_order: str | None = None
    id_digits: int | None = None
    zone: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        zone_named(self.zone)
        for name in "name_columns", "active_statuses":
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} is a list, even if there is only one")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"the date order must be dmy or mdy, not {self.date_order!r:.40}")
        if self.id_digits is not None and not 1 <= self.id_digits <= MAX_DIGITS:
            raise InputError(f"an ID has 1 to {MAX_DIGITS} digits, not {self.id_digits}")


class Listed(NamedTuple):
    where: str
    id: str
    columns: dict[str, Any]
    """What the list says of them, as the store keeps it."""

    is_number: bool
    """Whether their ID was a number in a workbook."""

    unsure: list[str]
    """Those of the `columns` that a cut may have shortened, if this row is the last."""

    is_active: bool | None
    """None if the list does not say."""


class StaffList:
    def __init__(self, data: bytes, name: str, layout: Layout) -> None:
        """`name` is what messages call the file."""
        self.name, self._layout = name, layout
        self._id, self._note = layout.id_column or "customer", layout.note_column or "note"
        self._email = layout.email_column or "email"
        chosen = [*layout.name_columns, layout.note_column, layout.email_column]
        chosen += layout.group_column, layout.ends_column, layout.status_column
        required, usual = [self._id, *filter(None, chosen)], ("name", "note", "email", *_NAME_PARTS)
        self.problems = Problems()
        self.left_out: list[str] = []
        """The rows that are nobody's, such as a total. `people` finds them, and any problems."""

        self._is_text = not is_workbook(data)
        # UTF-16 and UTF-32 may have zeros after a line break.
        self._unfinished = self._is_text and data[-4:].rstrip(b"\0")[-1:] not in b"\r\n"
        try:
            if not self._is_text:
                self._table = sheet_table(data, name, required, usual, layout.sheet)
            else:
                self._table = text_table(data, name, required, usual, layout.encoding)
        except EncodingError as error:
            raise InputError(f"{error}, or name its encoding with --encoding") from None
        except NoHeaderError as error:
            advice = "" if layout.id_column else ". Name the column of IDs with --id-column"
            raise InputError(f"{error}{advice}") from None
        self._names = layout.name_columns or _name_columns(self._table.header)
        self._others = [*self._names, self._note, self._email, *required[1:]]
        self.has_statuses = bool(layout.status_column)
        self.read_as = self._table.read_as
        self.unused = self._table.unused([self._id, *self._others])

    def people(self, groups: Collection[str]) -> Iterator[Listed]:
        """Those whose rows are sound. An empty group or end date clears it, unlike other cells."""
        rows = self._table.every_row([self._id, *self._others], unfinished=self._unfinished)
        ids: set[bool] = set()  # whether each so far was of digits
        try:
            for (where, cells), fault in rows:
                id = cells[self._id]
                broken = (cell for cell in cells.values() if isinstance(cell, BrokenFormula))
                if error := next(broken, None):
                    self.problems.add(where, f"a formula gives the error {error}")
                elif fault:
                    self.problems.add(where, fault)
                elif not id or _TOTAL.match(id) or (ids == {True} and _WORDS.match(id)):
                    self.left_out.append(f"{where}: {', '.join(filter(None, cells.values())):.80}")
                elif person := self._person(where, cells, groups):
                    ids.add(person.id.isdigit())
                    yield person
        except CutOffError as error:
            self.problems.add("", error)

    def _person(self, where: str, cells: dict[str, str], groups: Collection[str]) -> Listed | None:
        layout, errors = self._layout, []

        def checked(check: Callable[..., T], *given: Any, **named: Any) -> T | None:
            try:
                return check(*given, **named)
            except InputError as error:
                errors.append(error)
                return None

        id, email = checked(self._checked_id, cells[self._id]), str(cells[self._email])
        details: dict[str, Any] = {
            "name": self._name(cells),
            "note": str(cells[self._note]),
            "email": email if "@" in email else "",  # and not "n/a" or "-"
        }
        if layout.group_column:
            details["group"] = cells[layout.group_column] or NONE
        if layout.ends_column:
            cell = str(cells[layout.ends_column])
            details["ends"] = checked(listed_end, cell, layout.date_order) or NONE
        columns: dict[str, Any] = {}
        for detail, value in details.items():
            if value:
                columns |= checked(columns_for, groups, layout.zone, **{detail: value}) or {}
        active = None
        if title := layout.status_column:
            active = checked(is_active, cells[title], title, layout.active_statuses)
        for error in errors:
            self.problems.add(where, error)
        if errors or not id:
            return None
        is_number = isinstance(cells[self._id], Number)
        return Listed(where, id, columns, is_number, self._unsure(cells), active)

    def _name(self, cells: dict[str, str]) -> str:
        first, *others = (cells[title].replace("\N{NO-BREAK SPACE}", " ") for title in self._names)
        if self._names[0] == "name":  # which may have the surname in it already
            others = [part for part in others if f" {part} " not in f" {first.replace(',', ' ')} "]
        return " ".join(filter(None, [first, *others]))

    def _unsure(self, cells: dict[str, str]) -> list[str]:
        titles = {"ends_at": self._layout.ends_column, "group": self._layout.group_column}
        texts = {"name": self._names, "email": [self._email]}
        return [column for column, parts in texts.items() if any(map(self._ends_file, parts))] + [
            column
            for column, title in titles.items()
            if title and self._is_text
            if isinstance(cells[title], Absent) or self._ends_file(title)
        ]

    def _ends_file(self, title: str) -> bool:
        return self._unfinished and self._table.header.ends_with(title)

    def _checked_id(self, cell: str) -> str:
        if isinstance(cell, Number) and "e+" in cell:
            raise InputError("a spreadsheet rounds a number of over 15 digits: type the ID as text")
        id, digits = checked_id(str(cell)), self._layout.id_digits
        if isinstance(cell, DressedNumber) and not digits:
            raise InputError(
                f"the ID {id} is a number, which the workbook may show with leading zeros: say how"
                " many digits an ID has with --id-digits (1 adds no zeros), or save the list as CSV"
            )
        return id.zfill(digits or 0) if id.isdigit() else id


def _name_columns(header: Header) -> Sequence[str]:
    """Beside a surname, and with no first name, a column of names holds first names."""
    if not header.has("name"):
        return _NAME_PARTS
    return ["name"] if header.has("firstname") else ["name", *_NAME_PARTS[1:]]
