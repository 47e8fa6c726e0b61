"""A list's header and the rows under it, whatever kind of file they came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voiceline.ivr.errors import InputError

MAX_TITLE_ROWS = 30
FORMULA = re.compile(r"'*[=+\-@\t\r]|'+\d+\Z")

_ALIASES = {
    "id": "customer",
    "customerid": "customer",
    "path": "file",
    "filename": "file",
    "customername": "name",
    "fullname": "name",
    "notes": "note",
    "mail": "email",
    "emailaddress": "email",
    "workemail": "email",
    "givenname": "firstname",
    "forename": "firstname",
    "surname": "lastname",
    "familyname": "lastname",
}

Lines = Iterable[tuple[int, list[str]]]
"""Cells, with the number of their line or row."""


class NoHeaderError(InputError):
    def __init__(self, name: str, required: Sequence[str], top: Iterable[list[str]]) -> None:
        columns = " and ".join("customer (or id)" if c == "customer" else c for c in required)
        widest = max(([cell for cell in cells if cell] for cells in top), key=len, default=[])
        found = f"; it has {', '.join(map(repr, widest)):.300}" if len(widest) > 1 else ""
        super().__init__(f"{name} has no header with the columns {columns}{found}")


class CutOffError(InputError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"{where}: the list seems to be cut off in this row. If it is complete, give the row"
            " all its columns and end it with a line break"
        )


class ListRow(NamedTuple):
    where: str
    """The list and the line, for a message."""

    cells: dict[str, str]


class Absent(str):
    """The empty value of a column that a row stops short of."""


_ABSENT = Absent()


class Header(NamedTuple):
    line: int
    titles: list[str]
    keys: list[str]
    """The titles without case, accents or punctuation, and under our names for them."""

    def has(self, column: str) -> bool:
        return _plain(column) in self.keys

    def ends_with(self, column: str) -> bool:
        return _plain(column) == self.keys[-1]

    def fit(self, optional: Sequence[str]) -> tuple[int, int]:
        return sum(map(self.has, optional)), len(self.keys)


def headers(top: Lines, required: Sequence[str], optional: Sequence[str]) -> Iterator[Header]:
    """Those of these rows that name all the required columns."""
    wanted = {*map(_plain, (*required, *optional))}
    for line, titles in top:
        keys = [key if key in wanted else _ALIASES.get(key, key) for key in map(_plain, titles)]
        if all(map((header := Header(line, titles, keys)).has, required)):
            yield header


@dataclass(frozen=True)
class Table:
    place: str
    """What a message puts before the number of a line."""

    read_as: str
    """The encoding, or the sheet."""

    header: Header
    lines: Lines

    def unused(self, columns: Iterable[str]) -> list[str]:
        used, (_, titles, keys) = {*map(_plain, columns)}, self.header
        return [title for title, key in zip(titles, keys, strict=True) if title and key not in used]

    def rows(self, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[ListRow]:
        """The named columns of each row, up to the first that has a fault or lacks a value."""
        for row, fault in self.every_row([*required, *optional]):
            missing = (f"the {name} is missing" for name in required if not row.cells[name])
            if problem := fault or next(missing, ""):
                raise InputError(f"{row.where}: {problem}")
            yield row

    def every_row(
        self, columns: Sequence[str], *, unfinished: bool = False
    ) -> Iterator[tuple[ListRow, str]]:
        """Each row with any fault that it has, made one at a time so that memory follows the file.

        An `unfinished` file has no line break at its end, so its last row must not be the shortest.
        """
        first, titles, keys = self.header
        places = {}
        for name in columns:
            if keys.count(_plain(name)) > 1:
                raise InputError(f"{self.place} {first}: there are two columns for {name}")
            places[name] = keys.index(_plain(name)) if self.header.has(name) else len(keys)
        fewest, cut_off = len(keys), None
        for line, cells in self.lines:
            if line <= first or not any(cells) or _is_again(cells, titles):
                continue
            where = f"{self.place} {line}"
            fewest, cut_off = min(fewest, len(cells)), where if len(cells) < fewest else None
            fault = "there are more values than columns" if any(cells[len(keys) :]) else ""
            row = {
                c: _unprotected(cells[n]) if n < len(cells) else _ABSENT for c, n in places.items()
            }
            yield ListRow(where, row), fault
        if unfinished and cut_off:
            raise CutOffError(cut_off)


def _unprotected(cell: str) -> str:
    """Undo the ways that spreadsheets are told to keep a value as text: `'007` and `="007"`."""
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _is_again(cells: Sequence[str], titles: Sequence[str]) -> bool:
    """Whether a row repeats the header. Its first cell nearly always settles that."""
    return _plain(cells[0]) == _plain(titles[0]) and [*map(_plain, cells)] == [*map(_plain, titles)]


def _plain(title: str) -> str:
    """A title of signs alone, such as `#`, stays as it is."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", title).casefold()) or title.strip()
