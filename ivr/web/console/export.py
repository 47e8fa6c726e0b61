"""Lists for a spreadsheet, sent a batch at a time."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain

from fastapi.responses import StreamingResponse

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.home import Home
from voiceline.ivr.lists import protected
from voiceline.store import audit
from voiceline.store.tokens import Token

Rows = Iterable[Iterable[object]]


def export(
    home: Home, token: Token, what: str, header: Sequence[str], batches: Iterable[Rows]
) -> StreamingResponse:
    with home.store.writing() as tx:
        audit.note(tx, actor_of(token), f"export {what}")
    return StreamingResponse(
        map(_as_csv, chain([[header]], batches)),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{what}.csv"'},
    )


def _as_csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(protected, row) for row in rows)
    return text.getvalue()
