"""How an error is answered: as JSON on the API, as a word to a dialplan, and else as a page."""

import logging
import re
from urllib.parse import quote

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from voiceline.dsp.files import AudioError
from voiceline.hardware.http import ONE_WORD
from voiceline.ivr.admin.access import LINK_MINUTES
from voiceline.ivr.errors import ConflictError, FaultError, InputError, NotFoundError
from voiceline.ivr.web.pages import is_admin, page
from voiceline.store.errors import StoreError

log = logging.getLogger(__name__)

API = re.compile(r"/(api(/.*)?|metrics|healthz)", re.DOTALL)
STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    AudioError: 422,
    RequestValidationError: 422,
    FaultError: 503,
    StoreError: 503,
    Exception: 500,
}


def refusal(request: HTTPConnection, error: Exception) -> Response:
    status, message = _explained(error)
    token = request.state.token
    if status >= 500:
        log.error("a request failed: %s", message)
    if status == 500 or (status == 503 and not token):
        message = "the service has a fault, which its log explains"
    headers = getattr(error, "headers", None)
    if _is_from_dialplan(request):
        return PlainTextResponse(ONE_WORD, status, headers)
    if API.fullmatch(request.scope["path"]):
        return JSONResponse({"error": message}, status, headers)
    if status == 401:
        return _to_sign_in(request)
    if token and not is_admin(token) and request.scope["path"] == "/":
        return RedirectResponse("/kiosk" if token.scope == "kiosk" else "/desk", 303)
    response = page(request, "refusal.html", status, error=_in_plain_words(error) or message)
    response.headers.update(headers or {})
    return response


def _is_from_dialplan(request: HTTPConnection) -> bool:
    """Go by the ending alone: an ID may be empty or hold a `?`, and a base URL may be mistyped."""
    parts = request.scope["path"], request.scope["query_string"].decode("latin-1")
    return any(part.rstrip("/").endswith(("/decision", "/name")) for part in parts)


def _to_sign_in(request: HTTPConnection) -> Response:
    """A cookie remembers the page that was wanted, since a sign-in link cannot carry it."""
    response = RedirectResponse("/sign-in", 303)
    if request.scope["method"] == "GET" and "text/html" in request.headers.get("accept", ""):
        wanted = quote(f"{request.url.path}?{request.url.query}".rstrip("?"), safe="")
        cookie = request.app.state.site.return_cookie
        response.set_cookie(cookie, wanted, max_age=60 * LINK_MINUTES, httponly=True)
    return response


def _in_plain_words(error: Exception) -> str | None:
    """A message for a page, in place of the framework's own."""
    match error:
        case HTTPException(status_code=404):
            return "there is no such page"
        case HTTPException(status_code=405):
            return "that address only takes a form: go back to its page, and press the button there"
        case HTTPException() if error.__cause__ or error.__context__:
            return "the form did not arrive whole: go back and send it again"
        case RequestValidationError():
            place, *field = error.errors()[0]["loc"]
            if place == "path":
                return "there is no such page"
            what = f"the value for {field[0]!r:.40}" if field else "the form"
            return f"{what} is missing, or is not one that this page can use: go back and change it"
    return None


def _explained(error: Exception) -> tuple[int, str]:
    """The status, and the cause in one line."""
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            if first["loc"] == ("body",) or first["type"] == "json_invalid":
                return status, "the body must be a JSON object, with Content-Type: application/json"
            field = next(part for part in reversed(first["loc"]) if isinstance(part, str))
            if "Expected UploadFile" in first["msg"]:
                return status, f"{field!r} must be a file, as from curl -F {field}=@FILE"
            return status, f"{field!r:.40}: {first['msg']}"
    return status, str(error)


async def no_body(request: Request) -> None:
    """For routes whose options are in the address, and would be lost if they came in a body."""
    if (await request.body()).strip() not in (b"", b"{}"):
        raise InputError("this takes no body: its options belong in the address, as in ?days=14")
