"""The call log, its reports and alerts, and what a dialplan or an agent may ask about one call."""

import unicodedata
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.admin.calls import COLUMNS, Calls, call_id
from voiceline.ivr.alerts import recent_alerts
from voiceline.ivr.outcome import Reason
from voiceline.ivr.web import shapes
from voiceline.ivr.web.csv_files import csv_file
from voiceline.ivr.web.shapes import CallExport, CallPage, Count, PageSize, Period
from voiceline.ivr.web.site import Site, TheCalls, TheSite
from voiceline.store.calls import Verdict
from voiceline.store.traffic import Visits

MAX_NAME = 80
"""The most characters of a name that a dialplan gets."""

router = APIRouter()


@router.get("/api/calls", response_model=list[Verdict])
def list_calls(wanted: Annotated[CallPage, Query()], calls: TheCalls) -> Response:
    """The call log, newest first."""
    return JSONResponse([verdict.as_json() for verdict in calls.search(**dict(wanted))])


@router.get("/api/calls.csv", response_class=Response)
def export_calls(wanted: Annotated[CallExport, Query()], calls: TheCalls) -> Response:
    """The call log as CSV, newest first, with each customer's name."""
    return csv_file("calls", COLUMNS, calls.export(**dict(wanted)))


@router.get("/api/report", response_model=shapes.ReportJson)
def report(period: Annotated[Period, Query()], calls: TheCalls) -> Response:
    """Who was accepted, who failed and why, and who enrolled, in a day or a week."""
    body = msgspec.json.encode(calls.report(**dict(period)).as_json())  # it may be megabytes
    return Response(body, media_type="application/json")


@router.get("/api/report.csv", response_class=Response)
def report_as_csv(period: Annotated[Period, Query()], calls: TheCalls) -> Response:
    return csv_file("report", Visits._fields, [calls.export_report(**dict(period)).rows()])


@router.get("/api/alerts", response_model=list[shapes.AlertJson])
def list_alerts(site: TheSite, limit: PageSize = 50, before: Count | None = None) -> Any:
    """Alerts, newest first. For the next page, give the last `serial` as `before`."""
    return [alert.as_json() for alert in recent_alerts(site.home, limit, before)]


@router.get("/api/calls/{id}", response_model=Verdict)
async def show_verdict(id: str, site: TheSite) -> Response:
    """The verdict of the call with this ID. An ID that two calls have had verifies nobody."""
    return JSONResponse((await _verdict(site, id)).as_json())


@router.get("/api/calls/{id}/decision", response_class=PlainTextResponse)
async def show_decision(id: str, site: TheSite) -> str:
    """The decision as one word, for a dialplan. The call must be under 15 minutes old."""
    verdict = await _verdict(site, id)
    if not Calls(site.home).is_fresh(verdict):
        raise HTTPException(404, "that call is too old to act on")
    return verdict.decision


@router.get("/api/calls/{id}/who", response_model=shapes.VerifiedJson)
async def show_who(id: str, site: TheSite) -> Any:
    """Whom a call verified, if it began in the last 15 minutes and has not lapsed since."""
    return (await run_in_threadpool(Calls(site.home).who, await latest_verdict(site, id)))._asdict()


@router.get("/api/calls/{id}/name", response_class=PlainTextResponse)
async def show_name(id: str, site: TheSite) -> str:
    """The verified caller's name as plain text, for a dialplan, or their ID if they have none."""
    who = await show_who(id, site)
    return _harmless(who["name"]) or who["customer"]


def _harmless(name: str) -> str:
    """Drop every character that is special in a dialplan, a SIP header or a shell."""
    name = name.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}")
    signs = ".-\N{RIGHT SINGLE QUOTATION MARK}"
    kept = (c if c in signs or unicodedata.category(c)[0] in "LMN" else " " for c in name)
    return " ".join("".join(kept).split())[:MAX_NAME].strip(" -")


async def _verdict(site: Site, id: str) -> Verdict:
    if (verdict := await latest_verdict(site, id)) is None:
        raise HTTPException(404, "no call has that ID")
    return verdict


async def latest_verdict(site: Site, id: str) -> Verdict | None:
    """A call in progress, or one that could not be logged, hides any other that had its ID."""
    id = call_id(id)
    # Look at these before the log, or a call that ends in between would be missed in both.
    going = [call for call in site.service.calls if call.verdict.call == id]
    logged = await run_in_threadpool(Calls(site.home).find, id)
    for live in going:
        if not (live.settled and logged is not None and logged.serial == live.verdict.serial):
            line, at = live.verdict.line, live.verdict.at
            return Verdict(call=id, line=line, at=at, reason=Reason.IN_PROGRESS.value)
    for lost in reversed(site.unlogged):
        if lost.call == id:
            return lost
    return logged
