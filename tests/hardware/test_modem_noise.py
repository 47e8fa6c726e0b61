"""Caller ID that line noise has damaged, so that some of it looks like the modem's events."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs.modem import rigged, run
from voiceline.hardware.modem.wire import ModemParser
from voiceline.hardware.simulation.modem.choices import Keys
from voiceline.hardware.simulation.modem.dialects import CONEXANT, USR
from voiceline.ivr.calls.service import Service

WORDS = [b"\x10", b"\x10X", b"\x10.", b"\x10/", b"\r", b"\n", b"NMBR=1"]


@given(st.lists(st.sampled_from(WORDS) | st.binary(max_size=4)).map(b"".join))
def test_no_caller_id_hides_the_lines_that_follow(name):
    heard = ModemParser().feed(b"\r\nNAME = " + name + b"\r\n\r\nRING\r\n\r\nOK\r\n")
    assert list(heard)[-2:] == ["RING", "OK"]


def test_caller_id_in_a_packet_is_read_while_the_modem_is_idle():
    heard = ModemParser().feed(b"\x10XDATE=0321\r\nNMBR=5550100\x10.RING\r\n")
    assert list(heard) == ["DATE=0321", "NMBR=5550100", "RING"]


@pytest.mark.parametrize("dialect", [CONEXANT, USR], ids=["conexant", "usr"])
@pytest.mark.parametrize("stray", [b"\x10X", b"\x10/"], ids=["packet start", "key start"])
def test_the_next_call_is_answered_on_time_and_its_keys_are_read(home, tmp_path, dialect, stray):
    async def main():
        async with rigged(Service(home), tmp_path / "modem", dialect) as rig:
            rig.modem.output += b"\r\nNAME = A" + stray + b"B\r\n"
            await asyncio.sleep(1)
            return await rig.phone("42#", None, rings=2, keys=Keys.EVENTS)

    verdict = run(main())
    assert (verdict.customer, verdict.caller_id) == ("42", "5550100")
