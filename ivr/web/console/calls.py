"""The calls in progress, and the log."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.admin.calls import COLUMNS
from voiceline.ivr.home import Home
from voiceline.ivr.web.csv_files import csv_file
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.shapes import CallFilter
from voiceline.ivr.web.site import TheCalls, TheSite
from voiceline.store import calls
from voiceline.store.calls import Verdict

router = APIRouter()
Wanted = Annotated[CallFilter, Query()]


@router.get("/live")
async def live(request: Request, site: TheSite) -> Response:
    service = site.service
    latest = await run_in_threadpool(_search, site.home, CallFilter(limit=10))
    going = sorted(service.calls, key=lambda call: call.verdict.at)
    capacity = site.home.settings.max_calls
    return page(
        request, "live.html", lines=service.lines, going=going, latest=latest, capacity=capacity
    )


@router.get("/calls")
def log(request: Request, site: TheSite, wanted: Wanted) -> Response:
    found = _search(site.home, wanted, limit=wanted.limit + 1)
    with site.home.store.reading() as tx:
        lines = {line: line for *_, line in calls.outcomes(tx)}
    shown, more = found[: wanted.limit], len(found) > wanted.limit
    return page(request, "calls.html", verdicts=shown, more=more, lines=lines)


@router.get("/calls.csv")
def export_log(log: TheCalls, wanted: Wanted) -> Response:
    filters = wanted.model_dump(exclude={"before", "limit"})
    return csv_file("calls", COLUMNS, log.export(**filters, zone="UTC"))


def _search(home: Home, wanted: CallFilter, **changes: Any) -> list[Verdict]:
    with home.store.reading() as tx:
        return calls.search(tx, **dict(wanted) | changes)
