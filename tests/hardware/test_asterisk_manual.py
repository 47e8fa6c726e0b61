"""The manual's own lines for `extensions.conf`, on a real Asterisk."""

import asyncio
import re
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from scripts.rigs.asterisk import Telephone, asterisk
from scripts.rigs.network import opened, private_network
from tests.needs import need_program
from voiceline.dsp.signalling.tones import tone
from voiceline.hardware.audiosocket.line import AudioSocketLine
from voiceline.hardware.audiosocket.settings import AudioSocketSettings
from voiceline.hardware.events import HungUp, Key

pytestmark = pytest.mark.realtime

ROOT = Path(__file__).parents[2]
CALLERS = "[callers]\ninclude => to-voiceline\nexten => dial,1,Goto(verify-by-dial,s,1)\n"


def test_numbers_with_or_without_a_plus_arrive_and_comfort_noise_ends_no_call(tmp_path):
    need_program("sipp")
    shutil.copy(ROOT / "examples/asterisk/voiceline.conf", tmp_path)
    manual = re.search(r"```ini\n(.*?)```", (ROOT / "docs/asterisk.md").read_text(), re.S)[1]
    numbers = "+441632960123", "5550100", "dial"

    async def first_key(rings):
        connection = await rings.get()
        connection.play(tone(300, 0.5), "")
        while not isinstance(event := await connection.receive(), Key | HungUp):
            pass
        await connection.hang_up()
        return event

    async def run():
        async with opened(AudioSocketLine(AudioSocketSettings(listen="127.0.0.1:9092"))) as rings:
            calls = (Telephone("7", comfort_noise=True).dial(tmp_path, n) for n in numbers)
            return await asyncio.gather(*(first_key(rings) for _ in numbers), *calls)

    with private_network(), asterisk(tmp_path, dedent(manual) + CALLERS) as log:
        assert asyncio.run(run())[:3] == [Key("7")] * 3
    assert log.read_text().count("RFC 3389") == 3, "Asterisk notes each call's comfort noise"
