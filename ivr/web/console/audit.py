"""The audit log."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.home import Home
from voiceline.ivr.times.moments import end_of, start_of
from voiceline.ivr.web.console.filters import Filter, owners
from voiceline.ivr.web.console.spreadsheets import spreadsheet
from voiceline.ivr.web.csv_files import Rows
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Words
from voiceline.ivr.web.site import TheSite, TheToken
from voiceline.store import audit
from voiceline.store.audit import AuditEntry

router = APIRouter()

BATCH = 2000


class AuditFilter(Filter):
    words: Words = ""


Wanted = Annotated[AuditFilter, Query()]


@router.get("/audit")
def audit_log(request: Request, site: TheSite, wanted: Wanted) -> Response:
    found = _search(site.home, wanted, PAGE_SIZE + 1, wanted.before)
    known = owners(site.home, (action.subject for action in found))
    more = len(found) > PAGE_SIZE
    return page(request, "audit.html", actions=found[:PAGE_SIZE], more=more, owners=known)


@router.get("/audit.csv")
def export(site: TheSite, token: TheToken, wanted: Wanted) -> Response:
    def batches(batch: list[AuditEntry]) -> Iterator[Rows]:
        while batch:
            yield (action[1:] for action in batch)
            batch = _search(site.home, wanted, BATCH, batch[-1].serial)

    first = _search(site.home, wanted, BATCH)  # a bad filter is refused before anything is sent
    with site.home.store.writing() as tx:
        audit.note(tx, actor_of(token), "export audit log")
    return spreadsheet("audit", AuditEntry._fields[1:], batches(first))


def _search(
    home: Home, wanted: AuditFilter, limit: int, before: int | None = None
) -> list[AuditEntry]:
    since = start_of(wanted.since, None) if wanted.since else None
    until = end_of(wanted.until, None) if wanted.until else None
    with home.store.reading(long=True) as tx:
        return audit.recent(
            tx, limit, before, subject=wanted.customer, words=wanted.words, since=since, until=until
        )
