"""Lists for a spreadsheet, sent a batch at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from fastapi.responses import StreamingResponse

from voiceline.ivr.lists import protected

Rows = Iterable[Iterable[object]]


def csv_file(
    name: str,
    header: Sequence[str],
    batches: Iterable[Rows],
    cell: Callable[[object], object] = protected,
) -> StreamingResponse:
    def as_csv(rows: Rows) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(map(cell, row) for row in rows)
        return text.getvalue()

    return StreamingResponse(
        map(as_csv, chain([[header]], batches)),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
    )
