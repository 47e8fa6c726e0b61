"""A list written as a workbook, which opens alike in every country and keeps leading zeros."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain

from openpyxl import Workbook
from openpyxl.cell.cell import WriteOnlyCell

from voiceline.ivr.errors import InputError

MAX_ROWS = 1 << 20  # of an Excel sheet

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # a spreadsheet reads _x0041_ as A


def as_workbook(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = WriteOnlyCell(
            sheet, _LIKE_AN_ESCAPE.sub("_x005F_", _NOT_IN_XML.sub(" ", str(value)))
        )
        text.data_type, text.number_format = "s", "@"  # never a formula, even once it is edited
        return text

    try:
        for count, row in enumerate(chain([header], rows), 1):
            if count > MAX_ROWS:
                raise InputError(f"a workbook holds {MAX_ROWS:,} rows: ask for fewer, or for CSV")
            sheet.append([cell(value) for value in row])
    finally:
        book.save(file := BytesIO())  # which also removes the sheet's temporary file
    return file.getvalue()
