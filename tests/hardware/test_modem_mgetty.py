"""The emulator, as judged by a client that we did not write: `vm`, of Debian's mgetty-voice."""

import asyncio
import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import PATIENCE
from tests.needs import need, need_program
from voiceline.dsp.signalling.tones import key_tones
from voiceline.hardware.modem.codecs import codec_named
from voiceline.hardware.playout import Playout
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.dialects import CONEXANT
from voiceline.hardware.simulation.modem.exchange import Scenario

pytestmark = pytest.mark.realtime

# Under a product code that it does not know, vm picks its V.253 driver with no configuration.
UNBRANDED = replace(CONEXANT, product="9999")
HEADER = 32  # bytes of an .rmd file
CODEC = codec_named("unsigned-8")
EVERY_BYTE = bytes(range(256)) * 40


class Talker(Caller):
    """Makes one sound as soon as the modem records, and hangs up."""

    def __init__(self, sound):
        super().__init__([])
        self.modem = None
        self._sound = Playout(lambda: None)
        self._sound.add(sound)

    def exchange(self, heard):
        if self.modem.mode != "record":
            return np.zeros_like(heard)
        self.gone = not self._sound
        return self._sound.take(len(heard))


def vm(folder, action, *options, caller, dialect=UNBRANDED):
    """What it printed, and the audio that reached the caller."""
    need(os.geteuid() == 0, "root, to run vm")
    program, scenario = need_program("vm"), Scenario(caller, rings=0)

    async def main():
        async with Emulator(folder / "modem", dialect, hurried=True) as emulator:
            caller.modem = emulator.firmware
            line = str(emulator.link.resolve().relative_to("/dev"))
            command = [program, action, "-l", line, "-t", *options]
            emulator.connect(scenario)
            return await asyncio.to_thread(
                subprocess.run, command, capture_output=True, timeout=PATIENCE
            )

    done = asyncio.run(main())
    return done.stdout.decode(), CODEC.encode(np.concatenate([np.float32([]), *scenario.heard]))


def test_vm_records_and_plays_back_every_byte(tmp_path):
    message = tmp_path / "message.rmd"
    vm(tmp_path, "record", "-L", "60", message, caller=Talker(CODEC.decode(EVERY_BYTE)))
    assert EVERY_BYTE in message.read_bytes()[HEADER:]
    _, heard = vm(tmp_path, "play", message, caller=Caller([]))
    assert EVERY_BYTE in heard


@pytest.mark.parametrize("brackets", [True, False])
def test_vm_reads_each_press_once(tmp_path, brackets):
    caller = Talker(key_tones("557#", on=0.3))
    dialect = replace(UNBRANDED, brackets_keys=brackets)
    printed, _ = vm(tmp_path, "record", "-R", tmp_path / "keys.rmd", caller=caller, dialect=dialect)
    assert "557" in printed.splitlines()
