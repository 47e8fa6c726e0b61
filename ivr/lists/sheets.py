"""A program that turns the workbook on its standard input into one line of JSON for each sheet.

It runs in a process of its own, with a limit on memory. calamine fills in every cell up to the last
one used, so that one stray cell can cost gigabytes, and running out ends the process.
"""

import io
import json
import re
import resource
import sys
import zipfile
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

from python_calamine import CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

_XLSX_FORMAT = re.compile(rb"""formatCode=(?:"([^"]*)"|'([^']*)')""")
_NOT_WHOLE_NUMBER = re.compile(rb"&#?\w+;|\[.*?\]|\.0+|[Ee][+-]0+")
"""In such a format: entities, colours and locales, decimals, and exponents."""

_ODS_DIGITS = re.compile(rb'min-integer-digits="([2-9]|\d\d)|<number:(embedded-)?text[^>]*>[^<]*\d')


def main(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    file = io.BytesIO(sys.stdin.buffer.read())
    book, dressed = load_workbook(file), _may_add_digits(file)
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
            # A cell that is 0 or false still counts.
            used = [(n, row) for n, row in enumerate(rows, 1) if row.count("") < len(row)]
            visible = about.visible == SheetVisibleEnum.Visible
            print(json.dumps([about.name, visible, dressed, used], default=_written))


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
        main(int(sys.argv[1]))
    except Exception as error:
        sys.exit(str(error) or "it needs too much memory")
