"""What `serve` runs, from its start to the signal that stops it."""

import logging
from collections.abc import Callable

from voiceline.ivr.admin.access import AT_THE_TERMINAL, Access
from voiceline.ivr.calls.call import Call
from voiceline.ivr.calls.chores import chores, stop_signal
from voiceline.ivr.calls.lines import telephone_lines
from voiceline.ivr.calls.service import Service
from voiceline.ivr.home import Home
from voiceline.store.calls import Verdict

log = logging.getLogger(__name__)


async def serve_until_stopped(
    home: Home, report: Callable[[Verdict], None], *, invite: bool = False
) -> None:
    """With `invite`, a sign-in link is printed. It is a secret, so it is never logged."""

    def report_ended(call: Call) -> None:
        if call.ended:
            report(call.verdict)

    service = Service(home)
    service.watchers.append(report_ended)
    lines, web = list(telephone_lines(home.settings)), None
    if home.settings.web.listen or not lines:
        from voiceline.ivr.web.line import WebLine

        # It opens first so that it closes last, since a PBX asks it about calls on other lines.
        lines.insert(0, web := WebLine(service, report))
    stop = stop_signal()
    async with chores(home), service.running(lines):
        if web and invite:
            link = web.settings.link(Access(home, "serve").invite(AT_THE_TERMINAL))
            print(f"Open the console with this one-time link:\n\n    {link}\n", flush=True)
        elif web:
            log.info("for a link to the console: voiceline sign-in")
        await stop.wait()
