"""Alerts: the banner on every page, the list, and each one's page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response
from starlette.requests import HTTPConnection

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.admin.follow_up import FollowUp, filters_for
from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.web.console.calls import Serial
from voiceline.ivr.web.console.filters import owners
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Count
from voiceline.ivr.web.site import Site, TheSite, TheToken
from voiceline.store import alerts

router = APIRouter()

IN_BANNER = 2


def load_banner(request: HTTPConnection, site: TheSite) -> None:
    """Runs before each of the console's routes, so that no page shifts once it has loaded."""
    if request.state.token and request.state.token.scope == "console":
        follow_up = FollowUp(site.home)
        request.state.banner = follow_up.count_open(), follow_up.recent(IN_BANNER, only_open=True)


@router.get("/alerts/open")
async def banner(request: Request) -> Response:
    return page(request, "banner.html")


@router.get("/alerts")
def list_alerts(
    request: Request, site: TheSite, before: Count | None = None, open: bool = False
) -> Response:
    found = FollowUp(site.home).recent(PAGE_SIZE + 1, before, only_open=open)
    return page(
        request,
        "alerts.html",
        cases=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        only_open=open,
        owners=owners(site.home, (case.alert.customer for case in found)),
    )


@router.get("/alerts/{serial}")
def show(serial: Serial, request: Request, site: TheSite) -> Response:
    return _one(request, site, serial)


@router.post("/alerts/{serial}/close")
def close(
    serial: Serial,
    request: Request,
    site: TheSite,
    token: TheToken,
    note: Annotated[str, Form()] = "",
    and_earlier: Annotated[bool, Form()] = False,
) -> Response:
    try:
        FollowUp(site.home, actor_of(token)).close(serial, note, and_earlier=and_earlier)
    except InputError as error:
        return _one(request, site, serial, note, str(error))
    return RedirectResponse("/alerts" if and_earlier else f"/alerts/{serial}", 303)


@router.get("/alerts/{serial}/call")
def call_of_alert(serial: Serial, site: TheSite) -> Response:
    with site.home.store.reading() as tx:
        call = alerts.call_of(tx, serial)
    if call is None:
        raise NotFoundError("the log has no call for that alert")
    return RedirectResponse(f"/calls/{call}", 303)


def _one(request: Request, site: Site, serial: int, note: str = "", error: str = "") -> Response:
    case = FollowUp(site.home).show(serial)
    verdicts = FollowUp(site.home).calls_behind(case.alert, PAGE_SIZE)
    return page(
        request,
        "alert.html",
        422 if error else 200,
        case=case,
        filters=filters_for(case.alert),
        verdicts=verdicts,
        owners=owners(
            site.home,
            [case.alert.customer, case.alert.other_customer, *(each.customer for each in verdicts)],
        ),
        note=note,
        error=error,
    )
