"""The calls in progress, the log, one call, and reports."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.admin.calls import COLUMNS
from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.web import wording
from voiceline.ivr.web.console.filters import Filter, owners
from voiceline.ivr.web.console.spreadsheets import spreadsheet
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Fields
from voiceline.ivr.web.site import TheCalls, TheSite
from voiceline.store import calls
from voiceline.store.traffic import Visits

router = APIRouter()

LATEST = 10

REPORTED = 200
"""The most rows that a page shows of each part of a report."""

_AS_SHOWN: dict[str, Callable[[Any], object]] = {
    "at": datetime.fromisoformat,
    "decision": wording.DECISIONS.get,
    "reason": wording.reason,
    "transfer": lambda transfer: wording.TRANSFERS.get(transfer, transfer),
    **dict.fromkeys(("score", "threshold"), partial(round, ndigits=2)),
    "latency": partial(round, ndigits=3),
}


class LogForm(Filter):
    decision: str | None = None
    reason: str | None = None
    line: str | None = None
    caller: str | None = None


class ReportForm(Fields):
    day: str | None = None
    week: bool = False


Wanted = Annotated[LogForm, Query()]
Serial = Annotated[int, Path(ge=0, lt=2**63)]


@router.get("/live")
async def live(request: Request, site: TheSite, log: TheCalls) -> Response:
    undecided = {call.verdict.call for call in site.service.calls if not call.settled}
    newest = await run_in_threadpool(log.search, limit=LATEST + len(undecided))
    latest = [verdict for verdict in newest if verdict.call not in undecided][:LATEST]
    known = await run_in_threadpool(owners, site.home, (verdict.customer for verdict in latest))
    return page(
        request,
        "live.html",
        lines=site.service.lines,
        going=sorted(site.service.calls, key=lambda call: call.verdict.at),
        latest=latest,
        owners=known,
        capacity=site.home.settings.max_calls,
    )


@router.get("/calls")
def search(request: Request, site: TheSite, log: TheCalls, wanted: Wanted) -> Response:
    try:
        found, error = log.search(**dict(wanted), limit=PAGE_SIZE + 1), ""
    except InputError as refusal:
        found, error = [], str(refusal)
    with site.home.store.reading() as tx:
        lines = {line: line for *_, line in calls.outcomes(tx)}
    return page(
        request,
        "calls.html",
        422 if error else 200,
        error=error,
        verdicts=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        owners=owners(site.home, (verdict.customer for verdict in found)),
        lines=lines,
    )


@router.get("/calls.csv")
def export_log(log: TheCalls, wanted: Wanted) -> Response:
    def as_shown(row: list[Any]) -> list[object]:
        cells = zip(COLUMNS, row, strict=True)
        return [_AS_SHOWN[c](it) if c in _AS_SHOWN and it is not None else it for c, it in cells]

    batches = log.export(**dict(wanted) | {"before": None})
    return spreadsheet("calls", COLUMNS, (map(as_shown, batch) for batch in batches))


@router.get("/calls/{serial}")
def show(serial: Serial, request: Request, site: TheSite, log: TheCalls) -> Response:
    with site.home.store.reading() as tx:
        verdict = calls.at_serial(tx, serial)
    if verdict is None:
        raise NotFoundError("the log has no such call")
    known, (name,) = owners(site.home, [verdict.customer]), log.names([verdict])
    return page(request, "call.html", verdict=verdict, owners=known, name=name)


@router.get("/reports")
def report(
    request: Request, site: TheSite, log: TheCalls, period: Annotated[ReportForm, Query()]
) -> Response:
    report = log.report(**dict(period), most=REPORTED + 1)
    parts = {"Failed": report.failed, "Accepted": report.accepted, "Enrolled": report.enrolled}
    parts |= {"Exempt": report.exempt} if report.exempt else {}
    known = owners(site.home, (row.customer for rows in parts.values() for row in rows[:REPORTED]))
    return page(request, "report.html", report=report, parts=parts, most=REPORTED, owners=known)


@router.get("/reports.csv")
def export_report(log: TheCalls, period: Annotated[ReportForm, Query()]) -> Response:
    report = log.export_report(**dict(period))
    rows = (
        each._replace(decision=wording.DECISIONS[each.decision], reason=wording.reason(each.reason))
        for part in report.parts.values()
        for each in part
    )
    return spreadsheet("report", Visits._fields, [rows])
