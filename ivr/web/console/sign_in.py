"""Signing in and out, and changing one's password."""

import asyncio
import re
from contextlib import suppress
from datetime import timedelta
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response
from starlette.concurrency import run_in_threadpool

from voiceline.hardware.events import HungUp
from voiceline.hardware.line import Connection
from voiceline.ivr.admin.access import LINK_MINUTES, Access
from voiceline.ivr.admin.operators import ROLES, Operators
from voiceline.ivr.admin.sign_ins import BAD_LINK, RefusedError, SignIn, SignIns, is_from_console
from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.outcome import Reason
from voiceline.ivr.web.oidc import Provider
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import Site, TheSite, TheToken
from voiceline.store.errors import StoreError
from voiceline.store.tokens import Token

router = APIRouter()
Field = Annotated[str, Form()]

TRIES_PER_MINUTE = 60
"""Passwords from one address, whatever the names."""

CHECK_EVERY = 1
"""Seconds between checks that a call's sign-in has not been revoked, perhaps on another node."""

REMEMBERED = timedelta(days=30)
"""How long a cookie outlives its sign-in, so that the browser can be told that it has ended."""

_OWN_PAGE = re.compile(r"/[a-z]+(/[\w@.+%-]+)*(\?[!-~]*)?", re.ASCII)


@router.get("/sign-in")
def offer(request: Request, site: TheSite, key: str = "") -> Response:
    """Opening a link does not use it up, because chat programs and mail scanners open links too."""
    is_kiosk = request.state.token and request.state.token.scope == "kiosk"
    if key and is_kiosk and not Access(site.home).find_link(key):
        return RedirectResponse("/kiosk", 303)  # its own link again, as after a reboot
    return _page(request, site, key)


@router.post("/sign-in")
async def sign_in(
    request: Request,
    site: TheSite,
    key: Field = "",
    name: Field = "",
    password: Field = "",
    again: Field = "",
) -> Response:
    """With a link's key and perhaps a new password, or else with a name and its password."""
    if password:
        site.sign_in_tries.count(request.client.host if request.client else "", TRIES_PER_MINUTE)

    def work() -> Response:
        try:
            if not key:
                return _enter(request, site, SignIns(site.home).with_password(name, password))
            _check_same(password, again)
            return _enter(request, site, SignIns(site.home).with_link(key.strip(), password))
        except InputError as error:
            return _page(request, site, key, name, error)

    return await run_in_threadpool(work)


@router.get("/sign-in/oidc")
async def go_to_provider(request: Request, site: TheSite, key: str = "") -> Response:
    """A link and not a form, since the content security policy keeps forms on this site."""
    url, memo = await _provider(site).begin(key)
    response = RedirectResponse(url, 303)
    secure = request.url.scheme == "https"
    response.set_cookie(_memo(site), memo, max_age=60 * LINK_MINUTES, secure=secure, httponly=True)
    return response


@router.get("/sign-in/oidc/back")
async def back_from_provider(request: Request, site: TheSite) -> Response:
    try:
        proof = await _provider(site).finish(request.query_params, request.cookies.get(_memo(site)))
        signed_in = await run_in_threadpool(SignIns(site.home).with_identity, *proof)
        response = await run_in_threadpool(_enter, request, site, signed_in)
    except RefusedError as error:
        response = _page(request, site, error=error)
    response.delete_cookie(_memo(site))
    return response


@router.get("/account")
def account(request: Request, site: TheSite, token: TheToken) -> Response:
    return _account(request, site, token)


@router.post("/account")
def change_password(
    request: Request,
    site: TheSite,
    token: TheToken,
    current: Field = "",
    password: Field = "",
    again: Field = "",
) -> Response:
    try:
        _check_same(password, again)
        SignIns(site.home).change_password(token, current, password)
    except InputError as error:
        return _account(request, site, token, error=str(error))
    return _account(request, site, token, saved=True)


@router.get("/signed-in", status_code=204)
async def is_signed_in() -> None:
    """A page asks this before it sends a form. The gate answers if the sign-in has ended."""


@router.post("/sign-out")
def sign_out(site: TheSite, token: TheToken) -> Response:
    SignIns(site.home).sign_out(token)
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(site.cookie)
    return response


async def end_with_sign_in(site: Site, token: Token, call: Connection) -> None:
    """Run as a task beside a call from a browser."""
    while True:
        await asyncio.sleep(CHECK_EVERY)
        with suppress(StoreError):  # then nobody is accepted, and the call says that it is a fault
            if not await asyncio.to_thread(Access(site.home).is_valid, token):
                return call.deliver(HungUp(Reason.SIGNED_OUT))


def _enter(request: Request, site: Site, signed_in: SignIn) -> Response:
    if request.state.token:
        SignIns(site.home).sign_out(request.state.token)
    token, secret = signed_in
    wanted = unquote(request.cookies.get(site.return_cookie, ""))
    start = wanted if _OWN_PAGE.fullmatch(wanted) else "/"
    response = RedirectResponse("/kiosk" if token.scope == "kiosk" else start, 303)
    expires, secure = token.expires_at, request.url.scheme == "https"
    response.set_cookie(
        site.cookie, secret, expires=expires and expires + REMEMBERED, secure=secure, httponly=True
    )
    if wanted:
        response.delete_cookie(site.return_cookie)
    return response


def _check_same(password: str, again: str) -> None:
    if password != again:
        raise InputError("the two new passwords differ")


def _provider(site: Site) -> Provider:
    if not site.provider:
        raise NotFoundError("single sign-on is not set up")
    return site.provider


def _memo(site: Site) -> str:
    """The cookie that ties the provider's answer to the browser that asked."""
    return f"{site.cookie}-oidc"


def _page(
    request: Request, site: Site, key: str = "", name: str = "", error: InputError | None = None
) -> Response:
    link = Access(site.home).find_link(key) if key else None
    if key and not link:
        error = RefusedError(BAD_LINK)
    return page(
        request,
        "invitation.html" if link else "sign_in.html",
        403 if isinstance(error, RefusedError) else 422 if error else 200,
        link=link,
        key=key,
        name=name,
        error=str(error or ""),
        ended=site.cookie in request.cookies and not request.state.token,
        has_provider=bool(site.provider),
        needs_provider=bool(site.provider and link and link.is_personal and is_from_console(link)),
    )


def _account(
    request: Request, site: Site, token: Token, error: str = "", *, saved: bool = False
) -> Response:
    me, status = Operators(site.home).show(token.operator), 422 if error else 200
    told = {"error": error, "saved": saved, "has_provider": bool(site.provider)}
    return page(request, "account.html", status, me=me, roles=ROLES, **told)
