"""Turns templates into pages, in which every value is escaped."""

from datetime import datetime
from functools import partial
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from voiceline.ivr.admin.customers import enrolled_with, status_of
from voiceline.ivr.web import advice, wording
from voiceline.store.tokens import Token

PAGE_SIZE = 50


def page(
    request: HTTPConnection, name: str, status: int = 200, /, **values: object
) -> HTMLResponse:
    def with_query(**changes: object) -> str:
        return "?" + urlencode({**request.query_params, **changes})

    home = request.app.state.site.home
    html = _TEMPLATES.get_template(name).render(
        path=request.scope["path"],
        query=request.query_params,
        with_query=with_query,
        token=request.state.token,
        is_admin=is_admin(request.state.token),
        banner=getattr(request.state, "banner", (0, [])),
        now=home.now(),
        status_of=partial(status_of, home=home),
        enrolled_with=partial(enrolled_with, home=home),
        **values,
    )
    return HTMLResponse(html, status)


def is_admin(token: Token | None) -> bool:
    """For what a page offers. The gate decides what may be done."""
    return token is not None and (token.scope, token.role) == ("console", "admin")


def _local(moment: datetime, form: str = "{0.day} {0:%b %Y, %H:%M}") -> str:
    return form.format(moment.astimezone())


_TEMPLATES = Environment(
    loader=PackageLoader("voiceline.ivr.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"wording": wording, "advice": advice}
_TEMPLATES.filters |= {
    "local": _local,
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:],
}
