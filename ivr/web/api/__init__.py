"""The HTTP API. The gate has checked the token and its scope before any of this runs."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from voiceline.ivr.web.api import calls, claims, customers, groups, health, staff
from voiceline.ivr.web.shapes import Refusal

probes = health.probes
api = APIRouter(
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={
        "4XX": {"model": Refusal, "description": "Refused, and nothing has changed"},
        "503": {"model": Refusal, "description": "The service is at fault"},
    },
)
for part in health, customers, staff, groups, claims, calls:
    api.include_router(part.router)
