"""The audit log."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.errors import InputError
from voiceline.ivr.times.moments import period
from voiceline.ivr.web.console.filters import Filter, owners
from voiceline.ivr.web.console.spreadsheets import spreadsheet
from voiceline.ivr.web.csv_files import Rows
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Words
from voiceline.ivr.web.site import TheSite, TheToken
from voiceline.store import audit, customers
from voiceline.store.audit import AuditEntry, Wanted
from voiceline.store.database import Transaction

router = APIRouter()

BATCH = 2000

NAMESAKES = 500
"""The most customers whom a name in the filter stands for."""


class AuditFilter(Filter):
    words: Words = ""
    action: str | None = None


Asked = Annotated[AuditFilter, Query()]


@router.get("/audit")
def audit_log(request: Request, site: TheSite, asked: Asked) -> Response:
    with site.home.store.reading(long=True) as tx:
        wanted, error = Wanted(subjects=()), ""
        try:
            wanted = _wanted(tx, asked)
        except InputError as refusal:
            error = str(refusal)
        found = audit.recent(tx, PAGE_SIZE + 1, asked.before, wanted)
        values = {
            "total": audit.matching(tx, wanted),
            "kinds": [(action, action.capitalize()) for action in audit.actions(tx)],
            "newer": asked.before and audit.newer(tx, wanted, asked.before, PAGE_SIZE),
        }
    return page(
        request,
        "audit.html",
        422 if error else 200,
        actions=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        owners=owners(site.home, (action.subject for action in found)),
        error=error,
        **values,
    )


@router.get("/audit.csv")
def export(site: TheSite, token: TheToken, asked: Asked) -> Response:
    def batches(batch: list[AuditEntry]) -> Iterator[Rows]:
        while batch:
            yield (action[1:] for action in batch)
            with site.home.store.reading(long=True) as tx:
                batch = audit.recent(tx, BATCH, batch[-1].serial, wanted)

    with site.home.store.reading(long=True) as tx:
        wanted = _wanted(tx, asked)  # a bad filter is refused before anything is sent
        first = audit.recent(tx, BATCH, None, wanted)
    with site.home.store.writing() as tx:
        audit.note(tx, actor_of(token), "export audit log")
    return spreadsheet("audit", AuditEntry._fields[1:], batches(first))


def _wanted(tx: Transaction, asked: AuditFilter) -> Wanted:
    """A customer's ID means them alone. Other words find customers, or one who was deleted."""
    subjects = None
    if who := asked.customer:
        namesakes = [] if customers.find(tx, who) else customers.search(tx, who, NAMESAKES)
        subjects = [who, *(each.id for each in namesakes)]
    return Wanted(subjects, asked.action, asked.words, *period(asked.since, asked.until, None))
