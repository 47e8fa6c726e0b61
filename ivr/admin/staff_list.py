"""Reading people from a staff list, in a text file or a workbook."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from voiceline.ivr.admin.details import NONE, columns_for
from voiceline.ivr.errors import InputError
from voiceline.ivr.ids import MAX_DIGITS, checked_id
from voiceline.ivr.lists.table import Absent, NoHeaderError
from voiceline.ivr.lists.text import text_table
from voiceline.ivr.lists.workbook import (
    BrokenFormula,
    DressedNumber,
    Number,
    is_workbook,
    sheet_table,
)
from voiceline.ivr.times.moments import zone_named

_NAME_PARTS = "firstname", "middlename", "lastname"
_DATE = re.compile(r"(\d{1,4})[./-](\d\d?)[./-](\d{1,4})\b")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a staff list. Columns go by their titles; see docs/people.md."""

    id_column: str | None = None
    name_columns: Sequence[str] = ()
    note_column: str | None = None
    group_column: str | None = None
    ends_column: str | None = None
    date_order: str | None = None
    id_digits: int | None = None
    zone: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        zone_named(self.zone)
        if isinstance(self.name_columns, str):
            raise InputError("name_columns is a list of titles, even if there is only one")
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


class StaffList:
    def __init__(self, data: bytes, name: str, layout: Layout) -> None:
        """`name` is what messages call the file."""
        self.name, self._layout = name, layout
        self._id, self._note = layout.id_column or "customer", layout.note_column or "note"
        chosen = *layout.name_columns, layout.note_column, layout.group_column, layout.ends_column
        required, usual = [self._id, *filter(None, chosen)], ("name", "note", *_NAME_PARTS)
        self._is_text = not is_workbook(data)
        # UTF-16 and UTF-32 may have zeros after a line break.
        self._unfinished = self._is_text and data[-4:].rstrip(b"\0")[-1:] not in b"\r\n"
        try:
            if not self._is_text:
                self._table = sheet_table(data, name, required, usual, layout.sheet)
            else:
                self._table = text_table(data, name, required, usual, layout.encoding)
        except NoHeaderError as error:
            advice = "" if layout.id_column else ". Name the column of IDs with --id-column"
            raise InputError(f"{error}{advice}") from None
        found = ["name"] if self._table.header.has("name") else _NAME_PARTS
        self._names = layout.name_columns or found
        self._others = [*self._names, self._note, *required[1:]]
        self.read_as = self._table.read_as
        self.unused = self._table.unused([self._id, *self._others])

    def people(self, groups: Collection[str]) -> Iterator[Listed]:
        """An empty name or note changes nothing, but an empty group or end date clears it."""
        layout = self._layout
        for where, cells in self._table.rows([self._id], self._others, unfinished=self._unfinished):
            try:
                for cell in cells.values():
                    if isinstance(cell, BrokenFormula):
                        raise InputError(f"a formula gives the error {cell}")
                id = self._checked_id(cells[self._id])
                columns = columns_for(
                    groups,
                    layout.zone,
                    name=" ".join(filter(None, map(cells.get, self._names))) or None,
                    note=str(cells[self._note]) or None,
                    group=cells[layout.group_column] or NONE if layout.group_column else None,
                    ends=self._end(cells[layout.ends_column]) if layout.ends_column else None,
                )
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            is_number = isinstance(cells[self._id], Number)
            yield Listed(where, id, columns, is_number, self._unsure(cells))

    def _unsure(self, cells: dict[str, str]) -> list[str]:
        titles = {"ends_at": self._layout.ends_column, "group": self._layout.group_column}
        return ["name"] * any(map(self._ends_file, self._names)) + [
            column
            for column, title in titles.items()
            if title and self._is_text
            if isinstance(cells[title], Absent) or self._ends_file(title)
        ]

    def _ends_file(self, title: str) -> bool:
        return self._unfinished and self._table.header.ends_with(title)

    def _end(self, cell: str) -> str:
        """The cell, with its date rewritten in ISO 8601."""
        if not (date := _DATE.match(cell)):
            return cell or NONE
        if not (order := "ymd" if len(date[1]) == 4 else self._layout.date_order):
            raise InputError(f"say how to read the date {cell!r:.40}, with --date-order dmy or mdy")
        year, month, day = (date[order.index(part) + 1] for part in "ymd")
        return f"{year}-{month:0>2}-{day:0>2}{cell[date.end() :]}" if len(year) == 4 else cell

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
