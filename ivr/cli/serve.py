"""`voiceline serve`."""

from functools import partial
from typing import Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Json
from voiceline.ivr.cli.output import print_verdict


def _line(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help)


def serve(
    modem: Annotated[list[str] | None, _line("PORT", "A voice modem; may be repeated.")] = None,
    soundcard: Annotated[str | None, _line("NAME", "A sound card wired to a line.")] = None,
    sip: Annotated[str | None, _line("ADDR", "Take SIP calls at host:port.")] = None,
    audiosocket: Annotated[
        str | None, _line("ADDR", "Take calls from Asterisk at host:port.")
    ] = None,
    web: Annotated[str | None, _line("ADDR", "Serve the console and the API at host:port.")] = None,
    json: Json = False,
) -> None:
    """Answer calls on any mix of lines. With no line, serve the web console."""
    import asyncio

    from voiceline.ivr.cli.server import serve_until_stopped
    from voiceline.ivr.logs import log_to_stderr
    from voiceline.ivr.settings import changed

    with open_home() as home:
        settings = home.settings
        home.settings = changed(
            settings,
            modem=changed(settings.modem, ports=modem),
            soundcard=changed(settings.soundcard, device=soundcard),
            sip=changed(settings.sip, listen=sip),
            audiosocket=changed(settings.audiosocket, listen=audiosocket),
            web=changed(settings.web, listen=web),
        )
        log_to_stderr(as_json=json)
        report = partial(print_verdict, as_json=json)
        asyncio.run(serve_until_stopped(home, report, invite=not json))
