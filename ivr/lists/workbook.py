"""Lists in workbooks: .xlsx, .ods and .xls."""

import json
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from voiceline.ivr.errors import InputError
from voiceline.ivr.lists.table import MAX_TITLE_ROWS, Lines, NoHeaderError, Table, headers

MAX_MEMORY = 1 << 30
MAX_BYTES = 256 << 20
"""Of any list's file, and of the text in the sheets that are read."""


class Number(str):
    """A cell that held a number, and so has no leading zeros."""


class DressedNumber(Number):
    """A number that the spreadsheet may show with more digits."""


class BrokenFormula(str):
    """A cell that shows an error, such as #N/A."""


class _Sheet(NamedTuple):
    name: str
    chosen: bool
    dressed: bool
    rows: list[bytes]

    def lines(self) -> Lines:
        number = DressedNumber if self.dressed else Number
        for line, row in map(json.loads, self.rows):
            yield line, [_text(cell, number) for cell in row]


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheet_table(
    data: bytes,
    name: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    sheet: str | None = None,
) -> Table:
    """The sheet that is named, or else the only visible one that has the required columns."""
    every = _sheets(data, name, sheet)
    sheets = [each for each in every if each.chosen]
    if not sheets:
        names = ", ".join(repr(each.name) for each in every)
        raise InputError(f"{name} has no sheet {sheet!r}, only {names}")
    tables, top = {}, []
    for each in sheets:
        lines = list(islice(each.lines(), MAX_TITLE_ROWS))
        top += [cells for _, cells in lines]
        if found := list(headers(lines, required, optional)):
            header, what = max(found, key=lambda h: h.fit(optional)), f"sheet {each.name!r}"
            tables[each.name] = Table(f"{name}, {what}, row", what, header, each.lines())
    if not tables:
        raise NoHeaderError(name, required, top)
    if len(tables) > 1:
        names = " and ".join(map(repr, tables))
        raise InputError(f"{name} has lists on the sheets {names}: choose one with --sheet")
    return tables.popitem()[1]


def _sheets(data: bytes, name: str, wanted: str | None) -> list[_Sheet]:
    options = json.dumps([MAX_MEMORY, MAX_BYTES, wanted])
    program = [sys.executable, "-P", str(Path(__file__).with_name("sheets.py")), options]
    done = subprocess.run(program, input=data, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        if "memory" in cause or "Cell limit" in cause:
            cause = f"it needs over {MAX_MEMORY >> 30} GB of memory, perhaps for a stray cell"
        elif cause == "too much text":
            cause = f"its cells hold over the limit of {MAX_BYTES >> 20} MB of text"
        raise InputError(f"cannot read the workbook {name} ({cause:.200}): save the list as CSV")
    sheets: list[_Sheet] = []
    for line in done.stdout.splitlines():
        if line.startswith(b"{"):
            sheets.append(_Sheet(**json.loads(line), rows=[]))
        else:
            sheets[-1].rows.append(line)
    return sheets


def _text(cell: Any, number: type[Number]) -> str:
    match cell:
        case str() | bool():
            return str(cell).strip()
        case [error]:
            return BrokenFormula(error)
    return number(f"{cell:.15g}")  # spreadsheets keep 15 digits; a longer number gets an exponent
