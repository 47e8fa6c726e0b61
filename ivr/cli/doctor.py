"""`voiceline doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from ivr.cli import FAULT
from ivr.cli.common import open_home, shown

if TYPE_CHECKING:
    from ivr.doctor import Finding
    from ivr.home import Home


def doctor() -> None:
    """Check the store, the kernels and each configured line."""
    healthy = True
    with open_home() as home:
        for subject, ok, detail in _findings(home):
            print(f"{'ok  ' if ok else 'FAIL'}  {subject}: {shown(detail)}", flush=True)
            healthy &= ok
    raise typer.Exit(0 if healthy else FAULT)


def _findings(home: Home) -> Iterator[Finding]:
    import asyncio

    from ivr.doctor import examine, examine_line
    from ivr.kiosk.line import KioskLine
    from ivr.kiosk.settings import KioskSettings
    from ivr.lines import telephone_lines
    from ivr.service import Service

    settings, can_serve = home.settings, True
    for finding in examine(home):
        can_serve &= finding.ok or finding.subject == "voiceprints"
        yield finding
    lines = list(telephone_lines(settings))
    if settings.kiosk != KioskSettings():
        lines.append(KioskLine(settings.kiosk))
    if settings.web.listen and can_serve:
        from ivr.web.line import WebLine

        lines.append(WebLine(Service(home), lambda verdict: None))
    for line in lines:
        yield asyncio.run(examine_line(line))
