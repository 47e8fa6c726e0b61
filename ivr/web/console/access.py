"""The Access page, and the tokens, links and sign-ins on it."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from voiceline.ivr.admin.access import API_SCOPES, BROWSER_SCOPES, LINK_MINUTES, Access, actor_of
from voiceline.ivr.admin.operators import ROLES, Operators
from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import Site, TheSite, TheToken

router = APIRouter()
Field = Annotated[str, Form()]

SCOPES = API_SCOPES | {"kiosk": BROWSER_SCOPES["kiosk"]}
MOST_DAYS = 36_500


class Made(NamedTuple):
    """A secret, which is shown only in answer to the request that made it."""

    name: str
    scope: str
    secret: str


@router.get("/access")
def list_access(request: Request, site: TheSite) -> Response:
    return access_page(request, site)


@router.post("/access")
def issue(
    request: Request,
    site: TheSite,
    token: TheToken,
    name: Field = "",
    scope: Field = "",
    days: Field = "",
) -> Response:
    access = Access(site.home, actor_of(token))
    try:
        if days and not (days.isdecimal() and len(days) < 9 and 0 < int(days) <= MOST_DAYS):
            raise InputError(f"the days must be a whole number from 1 to {MOST_DAYS:,}")
        if scope != "kiosk":
            secret = access.add_token(name, scope, int(days) if days else None)
        elif days:
            raise InputError("a kiosk always lasts a year, so leave the days empty")
        else:
            secret = access.add_kiosk_link(name)
    except InputError as error:
        typed = {"token": name, "scope": scope, "days": days}
        return access_page(request, site, error=str(error), typed=typed)
    return access_page(request, site, made=[Made(name, scope, secret)])


@router.get("/access/revoke")
def confirm(request: Request, site: TheSite, id: str = "") -> Response:
    chosen = next((token for token in Access(site.home).valid() if token.id == id), None)
    if not chosen:
        raise NotFoundError("that token or sign-in has ended already")
    return page(request, "revoke.html", chosen=chosen)


@router.post("/access/revoke")
def revoke(request: Request, site: TheSite, token: TheToken, id: Field = "") -> Response:
    return access_page(request, site, ended=Access(site.home, actor_of(token)).revoke(id))


@router.post("/access/take")
def take_over(request: Request, site: TheSite, token: TheToken, id: Field = "") -> Response:
    old, secret = Access(site.home, actor_of(token)).hand_over(id)
    return access_page(request, site, made=[Made(old.name, old.scope, secret)])


def access_page(request: Request, site: Site, **values: object) -> Response:
    """It tells what was just `done`, `made` or `ended`, or the `error` in what was `typed`."""
    if not Access(site.home).is_valid(request.state.token):  # they have put themselves out
        return RedirectResponse("/", 303)
    nothing: dict[str, object] = {"done": "", "made": [], "ended": [], "error": "", "typed": {}}
    return page(
        request,
        "access.html",
        422 if "error" in values else 200,
        operators=Operators(site.home).everyone(),
        tokens=Access(site.home).valid(),
        roles=ROLES,
        scopes=SCOPES,
        api_scopes=API_SCOPES,
        link_to=site.settings.link,
        link_minutes=LINK_MINUTES,
        credential="single sign-on" if site.provider else "password",
        signs_in_by=Operators(site.home).signs_in_by,
        **nothing | values,
    )
