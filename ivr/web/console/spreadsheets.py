"""Exports that a spreadsheet opens as the page shows them. Programs get plain CSV from the API."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from fastapi import Response

from voiceline.ivr.lists import protected
from voiceline.ivr.web.csv_files import Rows, csv_file

_NUMBER_LIKE = re.compile(
    r"(?!(0|[1-9]\d{0,10})\Z)"  # these come through as they are
    r"([+(]?\d[\d ()+./:,%eE-]{0,200}|(?=.*\d)\w[\w.-]{1,18})",  # the second takes in MAR1 and 1AM
    re.ASCII,
)
"""Text that a spreadsheet would read as a number or a date. It has no quote to hide a formula."""


def spreadsheet(name: str, header: Sequence[str], batches: Iterable[Rows]) -> Response:
    marked = [f"\N{BYTE ORDER MARK}{header[0]}", *header[1:]]  # or Excel assumes a local encoding
    return csv_file(name, marked, batches, _cell)


def workbook(name: str, header: Sequence[str], rows: Rows) -> Response:
    from voiceline.ivr.lists.sheet import as_workbook  # slow to import, and seldom needed

    return Response(
        as_workbook(header, rows),
        media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        headers={"Content-Disposition": f'attachment; filename="{name}.xlsx"'},
    )


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, str) and _NUMBER_LIKE.fullmatch(value):
        return f'="{value}"'
    return protected(value)
