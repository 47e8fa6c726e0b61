"""The calls in progress, and the log."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.home import Home
from voiceline.ivr.web.console.export import Rows, export
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.shapes import CallFilter
from voiceline.ivr.web.site import TheSite, TheToken
from voiceline.store import calls
from voiceline.store.calls import Verdict

router = APIRouter()
Wanted = Annotated[CallFilter, Query()]

COLUMNS = (
    *("at", "call", "line", "caller_id", "kind", "customer"),
    *("decision", "reason", "score", "threshold", "takes", "latency", "factors", "transfer"),
)
BATCH = 500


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
def export_log(site: TheSite, token: TheToken, wanted: Wanted) -> Response:
    def batches() -> Iterator[Rows]:
        before = None
        while batch := _search(site.home, wanted, before=before, limit=BATCH):
            rows = (verdict.as_json() | {"factors": " ".join(verdict.factors)} for verdict in batch)
            yield (map(row.get, COLUMNS) for row in rows)
            before = batch[-1].serial

    return export(site.home, token, "calls", COLUMNS, batches())


def _search(home: Home, wanted: CallFilter, **changes: Any) -> list[Verdict]:
    with home.store.reading() as tx:
        return calls.search(tx, **dict(wanted) | changes)
