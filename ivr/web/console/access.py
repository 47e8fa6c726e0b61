"""Signing in and out, tokens, and the audit log."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from voiceline.ivr.admin.access import API_SCOPES, BROWSER_SCOPES, LINK_MINUTES, Access, actor_of
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Count
from voiceline.ivr.web.site import Site, TheSite, TheToken
from voiceline.store import audit

router = APIRouter()
Field = Annotated[str, Form()]


@router.get("/sign-in")
def follow_link(request: Request, site: TheSite, key: str = "") -> Response:
    return _sign_in(request, site, key) if key else page(request, "sign_in.html", refused=False)


@router.post("/sign-in")
def give_token(request: Request, site: TheSite, key: Field = "") -> Response:
    return _sign_in(request, site, key.strip())


def _sign_in(request: Request, site: Site, key: str) -> Response:
    if not (signed_in := Access(site.home).sign_in(key)):
        return page(request, "sign_in.html", 403, refused=True)
    token, secret = signed_in
    response = RedirectResponse("/kiosk" if token.scope == "kiosk" else "/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(site.cookie, secret, expires=token.expires_at, secure=secure, httponly=True)
    return response


@router.post("/sign-out")
def sign_out(site: TheSite, token: TheToken) -> Response:
    Access(site.home, actor_of(token)).revoke(token.id)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(site.cookie)
    return response


@router.get("/access")
def list_tokens(request: Request, site: TheSite) -> Response:
    return _access_page(request, site)


@router.post("/access")
def issue(
    request: Request, site: TheSite, token: TheToken, name: Field = "", scope: Field = ""
) -> Response:
    access = Access(site.home, actor_of(token))
    try:
        if scope in BROWSER_SCOPES:
            return _access_page(
                request, site, link=site.settings.link(access.add_link(name, scope))
            )
        return _access_page(request, site, secret=access.add_token(name, scope))
    except InputError as error:
        return _access_page(request, site, error=str(error))


@router.post("/access/{id}/revoke")
def revoke(id: str, site: TheSite, token: TheToken) -> Response:
    Access(site.home, actor_of(token)).revoke(id)
    return RedirectResponse("/access", 303)


def _access_page(
    request: Request, site: Site, link: str = "", secret: str = "", error: str = ""
) -> Response:
    return page(
        request,
        "access.html",
        422 if error else 200,
        tokens=Access(site.home).valid(),
        scopes={"A link for a browser": BROWSER_SCOPES, "A token for the API": API_SCOPES},
        link=link,
        link_minutes=LINK_MINUTES,
        secret=secret,
        error=error,
    )


@router.get("/audit")
def audit_log(request: Request, site: TheSite, before: Count | None = None) -> Response:
    with site.home.store.reading() as tx:
        found = audit.recent(tx, PAGE_SIZE + 1, before)
    return page(request, "audit.html", actions=found[:PAGE_SIZE], more=len(found) > PAGE_SIZE)
