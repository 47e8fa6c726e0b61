"""Simultaneous SIP calls from SIPp, with real speech. Needs root, for SIPp and its own network.

    python -m scripts.bench.sip [--calls 50] [--no-pin]

Each call is first made alone, over the loopback line. SIPp then plays its caller's side, with
the keys as RFC 4733 events, to a service whose store began the same.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from scripts.bench.crowd import Measured, enrol_crowd, rehearse, report_agreement
from scripts.rigs.network import private_network
from scripts.rigs.sipp import SERVICE, THEY_HANG_UP, Media, answered, invite, play, sipp
from voiceline.dsp.audio import RATE
from voiceline.hardware.sip.line import SipLine
from voiceline.hardware.sip.settings import SipSettings

RAMP = 5
"""Seconds over which the calls are placed. The shortest call lasts five times as long."""

PATIENCE = "-timeout", "180s"


def sip_line(max_calls):
    return SipLine(SipSettings(listen=SERVICE), max_calls)


def scenario(folder, rehearsals):
    """SIPp runs one scenario for all its calls, so each picks its capture by its number."""
    media = Media()
    yield invite(media) + answered()
    yield (
        '<nop><action><assignstr assign_to="text" value="[call_number]"/>'
        '<todouble assign_to="number" variable="text"/></action></nop>'
    )
    for number, rehearsal in enumerate(rehearsals, 1):
        test = f'<test assign_to="mine" variable="number" compare="equal" value="{number}"/>'
        capture = media.capture_keyed(folder / f"{number}.pcap", rehearsal.side)
        yield f"<nop><action>{test}</action></nop>" + play(capture, 'condexec="mine"')
    yield THEY_HANG_UP


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=50, help="calls at once")
    parser.add_argument("--no-pin", action="store_true", help="give the customers no PIN")
    options = parser.parse_args()
    calls = options.calls
    with tempfile.TemporaryDirectory() as scratch, private_network():
        folder = Path(scratch)
        enrol_crowd(folder / "enrolled", pin=not options.no_pin)
        rehearsals = rehearse(folder / "enrolled", calls)
        steps, pace = list(scenario(folder, rehearsals)), ("-r", str(calls), "-rp", f"{RAMP}s")
        with Measured(folder / "enrolled", sip_line, calls) as service:
            asyncio.run(sipp(folder, *steps, calls=calls, options=(SERVICE, *pace, *PATIENCE)))
    by_caller = {verdict.caller_id: verdict for verdict in service.verdicts}
    report_agreement(rehearsals, [by_caller.get(str(n + 1)) for n in range(calls)])
    service.report_cost(sum(len(rehearsal.side) for rehearsal in rehearsals) / RATE)


if __name__ == "__main__":
    main()
