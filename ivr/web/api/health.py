"""What a load balancer and a monitor ask for."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST

from voiceline.ivr.web.site import TheSite
from voiceline.store import calls
from voiceline.store.errors import StoreError

probes, router = APIRouter(), APIRouter()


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


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: TheSite) -> Response:
    return Response(site.metrics.as_text(), media_type=CONTENT_TYPE_LATEST)
