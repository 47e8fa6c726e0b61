"""`voiceline kiosk`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.errors import InputError


def kiosk(
    device: Annotated[
        str | None,
        typer.Option(
            "--soundcard",
            metavar="NAME",
            help="The sound card. Default: the setting, or the system's default.",
        ),
    ] = None,
) -> None:
    """Run a kiosk on this terminal. No key stops it, so end it with SIGTERM."""
    import asyncio

    from voiceline.ivr.kiosk.station import Station
    from voiceline.ivr.logs import log_to_stderr
    from voiceline.ivr.settings import changed

    if not (os.isatty(0) and os.isatty(1)):
        raise InputError("the kiosk needs a terminal for its keyboard and screen")
    with open_home() as home:
        home.settings = changed(home.settings, kiosk=changed(home.settings.kiosk, device=device))
        station = Station(home)
        home.path.mkdir(0o700, parents=True, exist_ok=True)
        with _stderr_into(home.path / "kiosk.log") if os.isatty(2) else nullcontext():
            log_to_stderr(as_json=False)
            asyncio.run(station.run())


@contextmanager
def _stderr_into(path: Path) -> Iterator[None]:
    """Append to a file all that is written to descriptor 2, by us or by a command."""
    file, saved = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), os.dup(2)
    os.dup2(file, 2)
    os.close(file)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
