"""`voiceline doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from voiceline.ivr.cli import FAULT
from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.output import shown

if TYPE_CHECKING:
    from voiceline.ivr.admin.doctor import Finding
    from voiceline.ivr.home import Home


def doctor() -> None:
    """Check the store, the engine, the prompts and the lines."""
    healthy = True
    with open_home() as home:
        for subject, ok, detail, warns in _findings(home):
            label = "warn" if warns else "ok" if ok else "FAIL"
            print(f"{label:4}  {subject}: {shown(detail)}", flush=True)
            healthy &= ok
    raise typer.Exit(0 if healthy else FAULT)


def _findings(home: Home) -> Iterator[Finding]:
    import asyncio

    from voiceline.ivr.admin.doctor import examine, examine_line
    from voiceline.ivr.calls.lines import telephone_lines
    from voiceline.ivr.calls.service import Service
    from voiceline.ivr.kiosk.line import KioskLine
    from voiceline.ivr.settings.kiosk import KioskSettings

    settings, can_serve = home.settings, True
    lines = list(telephone_lines(settings))
    if settings.kiosk != KioskSettings():
        lines.append(KioskLine(settings.kiosk))
    for finding in examine(home, has_lines=bool(lines)):
        can_serve &= finding.ok or finding.subject in ("voiceprints", "factors")
        yield finding
    if settings.web.listen and can_serve:
        from voiceline.ivr.web.line import WebLine

        lines.append(WebLine(Service(home), lambda verdict: None))
    for line in lines:
        yield asyncio.run(examine_line(line))
