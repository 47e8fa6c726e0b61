"""The API and the console, put together behind the gate."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from voiceline.ivr.web import api, console
from voiceline.ivr.web.console.alerts import load_banner
from voiceline.ivr.web.gate import Gate
from voiceline.ivr.web.refusals import STATUSES, refusal
from voiceline.ivr.web.site import Site


def build(site: Site) -> FastAPI:
    app = FastAPI(
        title="voiceline",
        summary="Checks a caller's identity by voice.",
        version=version("voiceline"),
        # FastAPI's own viewers of the description load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    app.add_exception_handler(HTTPException, refusal)
    for kind in STATUSES:
        app.add_exception_handler(kind, refusal)
    app.add_middleware(Gate, site=site)
    app.include_router(api.api)
    app.include_router(api.probes)
    for router in console.ROUTERS:
        app.include_router(router, include_in_schema=False, dependencies=[Depends(load_banner)])
    app.mount("/static", StaticFiles(packages=[("voiceline.ivr.web", "static")]))
    return app
