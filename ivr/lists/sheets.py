"""A program that turns the workbook on its standard input into lines of JSON.

It runs in a process of its own, with a limit on memory. calamine fills in every cell up to the last
one used, so that one stray cell can cost gigabytes, and running out ends the process.
"""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any

from python_calamine import CalamineSheet, CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

_XLSX_FORMAT = re.compile(rb"""formatCode=(?:"([^"]*)"|'([^']*)')""")
_NOT_WHOLE_NUMBER = re.compile(rb"&#?\w+;|\[.*?\]|\.0+|[Ee][+-]0+")
"""In such a format: entities, colours and locales, decimals, and exponents."""

_ODS_DIGITS = re.compile(rb'min-integer-digits="([2-9]|\d\d)|<number:(embedded-)?text[^>]*>[^<]*\d')


def main(memory: int, most_bytes: int, wanted: str | None) -> None:
    _limit_memory(memory)
    for item in _items(io.BytesIO(sys.stdin.buffer.read()), wanted):
        text = json.dumps(item, ensure_ascii=False, separators=(",", ":"), default=_written)
        most_bytes -= sys.stdout.buffer.write(f"{text}\n".encode())
        if most_bytes < 0:  # a small file can use one long text in any number of cells
            sys.exit("too much text")


def _limit_memory(size: int) -> None:
    """Windows has no such limits, macOS refuses this one, and a lower one may be in force."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _items(file: io.BytesIO, wanted: str | None) -> Iterator[object]:
    """Each sheet, and after it its rows if it is wanted. By default the visible ones are."""
    book, dressed = load_workbook(file), _may_add_digits(file)
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            chosen = about.name == wanted if wanted else about.visible == SheetVisibleEnum.Visible
            yield {"name": about.name, "chosen": chosen, "dressed": dressed}
            if chosen:
                yield from _rows(book.get_sheet_by_name(about.name, load_merged_cells=False))


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    # A cell that is 0 or false still counts.
    return ((n, row) for n, row in enumerate(rows, 1) if row.count("") < len(row))


def _written(cell: object) -> object:
    if isinstance(cell, CellError):
        return [cell.value]
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def _may_add_digits(file: io.BytesIO) -> bool:
    """Whether any format shows digits that a number lacks, as 0000 shows 42 as 0042.

    calamine gives values without their formats. Those of .xls and .xlsb cannot be looked at.
    """
    if not zipfile.is_zipfile(file):
        return True
    with zipfile.ZipFile(file) as archive:
        parts = {name.lower().rpartition("/")[2]: name for name in archive.namelist()}
        if "workbook.bin" in parts:
            return True
        xml = b"".join(archive.read(parts[p]) for p in ("styles.xml", "content.xml") if p in parts)
    codes = (b"".join(quoted) for quoted in _XLSX_FORMAT.findall(xml))
    wholes = (part for code in codes for part in _NOT_WHOLE_NUMBER.sub(b"", code).split(b";"))
    return any(re.search(rb"0.*0|[1-9]", part) for part in wholes) or bool(_ODS_DIGITS.search(xml))


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    except Exception as error:
        sys.exit(str(error) or "it needs too much memory")
