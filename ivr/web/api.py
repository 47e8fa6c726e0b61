"""The HTTP API. The gate has checked the token and its scope before any of this runs."""

import re
from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, HTTPException, Query, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.admin.access import actor_of
from voiceline.ivr.admin.customers import describe
from voiceline.ivr.alerts import recent_alerts
from voiceline.ivr.errors import InputError
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.digits import check_enrolment
from voiceline.ivr.verification.enrolment import MOST_TAKES
from voiceline.ivr.web.shapes import (
    Alert,
    CallFilter,
    Challenge,
    Count,
    Customer,
    EnrolmentCode,
    NewCustomer,
    PageSize,
    Refusal,
    Words,
)
from voiceline.ivr.web.site import Site, TheCustomers, TheSite, TheToken
from voiceline.ivr.web.uploads import TheReader, name_of
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.errors import StoreError

FRESH = timedelta(minutes=15)
"""How long after a call begins a dialplan may act on it."""

_UUID = re.compile(r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")

Pin = Annotated[str | None, Form(description="In the body, where no access log sees it.")]

probes = APIRouter()
api = APIRouter(
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={
        "4XX": {"model": Refusal, "description": "Refused, and nothing has changed"},
        "503": {"model": Refusal, "description": "The service is at fault"},
    },
)


@probes.api_route("/healthz", methods=["HEAD"], include_in_schema=False)
@probes.get("/healthz")
def health(site: TheSite) -> Response:
    """200 while the store can be read, and else 503. It needs no token."""
    try:
        with site.home.store.reading() as tx:
            calls.find(tx, "")
    except StoreError:
        return JSONResponse({"status": "fault"}, 503)
    return JSONResponse({"status": "ok"})


@api.get("/metrics", response_class=PlainTextResponse)
def metrics(site: TheSite) -> Response:
    return Response(site.metrics.as_text(), media_type=CONTENT_TYPE_LATEST)


@api.post("/api/customers", status_code=201)
def add_customer(new: NewCustomer, customers: TheCustomers) -> EnrolmentCode:
    """Gives the code with which they enrol by telephone."""
    return EnrolmentCode.of(new.id, customers.add(new.id, new.name, new.note))


@api.get("/api/customers", response_model=list[Customer])
def list_customers(
    site: TheSite,
    customers: TheCustomers,
    search: Words = "",
    limit: PageSize = 100,
    offset: Count = 0,
) -> Any:
    """In order of ID."""
    return [describe(found, site.home.now()) for found in customers.search(search, limit, offset)]


@api.get("/api/customers/{id}", response_model=Customer)
def show_customer(id: str, site: TheSite, customers: TheCustomers) -> Any:
    return describe(customers.show(id), site.home.now())


@api.delete("/api/customers/{id}", status_code=204)
def delete_customer(id: str, customers: TheCustomers) -> None:
    """Removes everything kept of their voice."""
    customers.delete(id)


@api.post("/api/customers/{id}/unlock", response_model=Customer)
def unlock(id: str, site: TheSite, customers: TheCustomers) -> Any:
    customers.unlock(id)
    return show_customer(id, site, customers)


@api.post("/api/customers/{id}/code")
def new_code(id: str, customers: TheCustomers) -> EnrolmentCode:
    """Any voiceprint stays in use until the code replaces it."""
    return EnrolmentCode.of(id, customers.new_code(id))


@api.post("/api/customers/{id}/reset")
def reset(id: str, customers: TheCustomers) -> EnrolmentCode:
    """Erases the voiceprint and any lock-out."""
    return EnrolmentCode.of(id, customers.reset(id))


@api.post("/api/customers/{id}/enrol", response_model=Customer)
async def enrol(
    id: str,
    takes: list[UploadFile],
    read: TheReader,
    site: TheSite,
    token: TheToken,
    customers: TheCustomers,
    digits: Annotated[list[UploadFile], File(default_factory=list)],
    said: Annotated[list[str], Form(default_factory=list)],
    pin: Pin = None,
    replace: bool = False,
) -> Any:
    """From three or more recordings of the phrase, adding the customer if new.

    To enrol digits too, give six recordings as `digits`, and what each one holds as `said`.
    """
    if len(takes) > MOST_TAKES:
        raise InputError(f"an enrolment may have at most {MOST_TAKES} takes, not {len(takes)}")
    if len(said) != len(digits):
        raise InputError("each recording in `digits` needs one `said`, in the same order")
    if said:
        check_enrolment(said)

    def work() -> Any:
        site.service.verifier.enrol(
            id,
            [*map(read, takes)],
            digits=list(zip(said, map(read, digits), strict=True)),
            pin=pin,
            replace=replace,
            names=[*map(name_of, takes + digits)],
            actor=actor_of(token),
        )
        return show_customer(id, site, customers)

    return await site.upload_workers.run(token.id, work)


@api.post("/api/customers/{id}/challenge")
def challenge(id: str, site: TheSite) -> Challenge:
    """Five digits for the customer to say, good for one claim within two minutes."""
    return Challenge(digits=site.service.verifier.challenge(id))


@api.post("/api/customers/{id}/verify", response_model=Verdict)
async def verify(
    id: str,
    take: UploadFile,
    read: TheReader,
    site: TheSite,
    token: TheToken,
    second: UploadFile | None = None,
    digits: UploadFile | None = None,
    pin: Pin = None,
) -> Response:
    """One real claim. `digits` answers the challenge, and `second` is a spare take of the phrase.

    A rejection is a 200 too: act on `decision` alone.
    """

    def work() -> Verdict:
        first, spare = read(take), read(second) if second else None
        answer = read(digits) if digits else None
        return site.service.verifier.verify(id, first, spare, digits=answer, pin=pin, line="http")

    verdict = await site.upload_workers.run(token.id, work)
    site.metrics.count_verdict(verdict)
    site.report(verdict)
    await site.service.monitor.observe(verdict)
    return JSONResponse(verdict.as_json())


@api.get("/api/alerts", response_model=list[Alert])
def list_alerts(site: TheSite, limit: PageSize = 50, before: Count | None = None) -> Any:
    """Newest first. For the next page, give the last `serial` as `before`."""
    return [alert.as_json() for alert in recent_alerts(site.home, limit, before)]


@api.get("/api/calls", response_model=list[Verdict])
def list_calls(wanted: Annotated[CallFilter, Query()], site: TheSite) -> Response:
    """Newest first."""
    with site.home.store.reading() as tx:
        return JSONResponse([verdict.as_json() for verdict in calls.search(tx, **dict(wanted))])


@api.get("/api/calls/{id}", response_model=Verdict)
async def show_verdict(id: str, site: TheSite) -> Response:
    """That of the newest call with this ID."""
    return JSONResponse((await _verdict(site, id)).as_json())


@api.get("/api/calls/{id}/decision", response_class=PlainTextResponse)
async def show_decision(id: str, site: TheSite) -> str:
    """The decision as one word, for a dialplan, of a call that began in the last 15 minutes."""
    verdict = await _verdict(site, id)
    if site.home.now() - verdict.at > FRESH:
        raise HTTPException(404, "that call is too old to act on")
    return verdict.decision


async def _verdict(site: Site, id: str) -> Verdict:
    """A call in progress, or one that could not be logged, hides any older one that had its ID."""
    id = id.lower() if _UUID.fullmatch(id) else id

    def find() -> Verdict | None:
        with site.home.store.reading() as tx:
            return calls.find(tx, id)

    # Before the log is read, since a call may be logged and gone by the time that it has been.
    going = [call for call in site.service.calls if call.verdict.call == id]
    logged = await run_in_threadpool(find)
    for live in going:
        if not (live.settled and logged and logged.serial == live.verdict.serial):
            line, at = live.verdict.line, live.verdict.at
            return Verdict(call=id, line=line, at=at, reason=Reason.IN_PROGRESS.value)
    for lost in reversed(site.unlogged):
        if lost.call == id and not (logged and logged.at > lost.at):
            return lost
    if logged is None:
        raise HTTPException(404, "no call has that ID")
    return logged
