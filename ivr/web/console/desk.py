"""The agent's page."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from voiceline.ivr.admin.desk import MOST, MOST_EARLIER, callers_in, recent_callers
from voiceline.ivr.web.api.calls import latest_verdict
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.shapes import Words
from voiceline.ivr.web.site import TheSite

router = APIRouter()


@router.get("/desk")
async def desk(request: Request, site: TheSite, find: Words = "") -> Response:
    """With `call` in the address, that call alone. If it is empty, nobody else's may be shown."""
    if (call := request.query_params.get("call")) is not None:
        verdict = await latest_verdict(site, call.strip())
        found = [] if verdict is None else [verdict]
        callers = await run_in_threadpool(callers_in, site.home, found)
    elif "find" in request.query_params and not find.strip():
        callers = []  # as from a softphone, when the number is withheld
    elif find and (verdict := await latest_verdict(site, find.strip())) is not None:
        # However old, since an agent hands a call's ID on to an admin.
        callers = await run_in_threadpool(callers_in, site.home, [verdict])
    else:
        going = {call.verdict.call for call in site.service.calls if not call.settled}
        callers = await run_in_threadpool(recent_callers, site.home, find.strip(), going)
    return page(request, "desk.html", callers=callers, most=MOST, most_earlier=MOST_EARLIER)
