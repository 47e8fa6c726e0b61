"""Signing in and out."""

import asyncio
import re
from contextlib import suppress
from datetime import timedelta
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from voiceline.hardware.events import HungUp
from voiceline.hardware.line import Connection
from voiceline.ivr.admin.access import Access
from voiceline.ivr.outcome import Reason
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import Site, TheSite, TheToken
from voiceline.store.errors import StoreError
from voiceline.store.tokens import Token

router = APIRouter()

CHECK_EVERY = 1
"""Seconds between checks that a call's sign-in has not been revoked, perhaps on another node."""

REMEMBERED = timedelta(days=30)
"""How long a cookie outlives its sign-in, so that the browser can be told that it has ended."""

_OWN_PAGE = re.compile(r"/[a-z]+(/\w+)*(\?[!-~]*)?", re.ASCII)


@router.get("/sign-in")
def offer(request: Request, site: TheSite, key: str = "") -> Response:
    """Opening a link does not use it up, because chat programs and mail scanners open links too."""
    if not key:
        return _page(request, site)
    if link := Access(site.home).find_link(key):
        return page(request, "invitation.html", link=link, key=key)
    if request.state.token and request.state.token.scope == "kiosk":
        return RedirectResponse("/kiosk", 303)  # its own link again, as after a reboot
    return _page(request, site, refused=True)


@router.post("/sign-in")
def sign_in(request: Request, site: TheSite, key: Annotated[str, Form()] = "") -> Response:
    access = Access(site.home)
    if not (signed_in := access.sign_in(key.strip())):
        return _page(request, site, refused=True)
    if request.state.token:
        access.sign_out(request.state.token)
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


@router.get("/signed-in", status_code=204)
async def is_signed_in() -> None:
    """A page asks this before it sends a form. The gate answers if the sign-in has ended."""


@router.post("/sign-out")
def sign_out(site: TheSite, token: TheToken) -> Response:
    Access(site.home).sign_out(token)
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


def _page(request: Request, site: Site, *, refused: bool = False) -> Response:
    ended = site.cookie in request.cookies and not request.state.token
    return page(request, "sign_in.html", 403 if refused else 200, refused=refused, ended=ended)
