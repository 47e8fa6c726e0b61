"""Opening a modem, whatever it is and whatever state it is in."""

from dataclasses import replace

import msgspec
import psutil
import pytest

from scripts.rigs.modem import run
from voiceline.hardware.errors import LineError
from voiceline.hardware.modem.line import ModemLine
from voiceline.hardware.modem.settings import ModemSettings
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.dialects import CONEXANT, USR, Offer


@pytest.fixture
def check(tmp_path):
    def check(dialect, before=lambda emulator: None, **settings):
        async def main():
            async with Emulator(tmp_path / "modem", dialect) as emulator:
                before(emulator)
                found = await ModemLine(str(emulator.link), ModemSettings(**settings)).check()
                return found, emulator.firmware

        return run(main())

    return check


@pytest.mark.parametrize("dialect", [CONEXANT, USR])
def test_a_check_names_the_modem_and_its_codec_and_leaves_its_profile_alone(check, dialect):
    found, modem = check(dialect)
    assert found == f"{dialect.name}, with mu-law audio at 8000 Hz"
    assert (modem.voice, modem.caller_id, modem.off_hook) == (True, True, False)
    assert not [command for command in modem.commands if command.startswith("&W")]


def test_a_codec_that_is_listed_but_refused_gives_way_to_the_next(check):
    found, modem = check(replace(CONEXANT, refuses=("Z3", "+VSM=13")))
    assert "unsigned-8" in found
    assert modem.codec.name == "unsigned-8"


def test_a_modem_that_refuses_every_optional_command_still_opens(check):
    optional = ("Z", "I", "S0", "+VCID", "+FCLASS=?", "+VSD", "+VIT", "+VG", "+IFC", "+FLO")
    found, _ = check(replace(USR, refuses=optional))
    assert found.startswith("an unnamed modem, with mu-law")


def test_settings_stand_in_for_a_list_of_codecs_and_add_commands(check):
    dialect = replace(USR, refuses=("+VSM=?",))
    _, modem = check(dialect, codec="a-law", codec_number=130, commands=("AT+GCI=B5",))
    assert modem.codec.name == "a-law"
    assert "+GCI=B5" in modem.commands


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"classes": "0,1,1.0"}, r"no voice mode \(class 8\), only 0, 1, 1.0"),
        ({"classes": "(0,1,80)"}, "no voice mode"),
        pytest.param({"refuses": ("+FCLASS=8",)}, "refused voice mode", id="no voice mode"),
        ({"offers": {129: Offer('"IMA ADPCM",4,0,8000,0,0')}}, "no G.711 or .*IMA ADPCM"),
    ],
)
def test_a_modem_that_cannot_do_the_job_is_refused_with_the_reason(check, changes, reason):
    with pytest.raises(LineError, match=reason):
        check(replace(USR, **changes))


def test_a_dead_modem_is_refused_and_its_port_is_closed(check):
    before = psutil.Process().num_fds()
    with pytest.raises(LineError, match="no answer to AT"):
        check(USR, lambda emulator: emulator.stall(3600))
    assert psutil.Process().num_fds() <= before


@pytest.mark.parametrize("dialect", [CONEXANT, USR])
@pytest.mark.parametrize(
    "left", [b"AT+VRX\r", b"AT+VTX\r" + b"\x80" * 4000, b"AT+VTX\r\x80\x10", b"AT+VS"], ids=len
)
def test_a_modem_that_a_killed_process_left_in_a_call_is_recovered(check, dialect, left):
    def leave(emulator):
        emulator.firmware.receive(b"AT+FCLASS=8;+VLS=1\r" + left)

    _, modem = check(dialect, leave)
    assert (modem.mode, modem.off_hook) == ("command", False)


def test_a_port_that_is_missing_or_no_port_or_in_use_is_refused_by_name(tmp_path):
    async def refusal(name):
        with pytest.raises(LineError, match=f"modem .*{name}: cannot open") as error:
            await ModemLine(str(tmp_path / name), ModemSettings()).check()
        return str(error.value)

    async def main():
        first = ModemLine(str(tmp_path / "held"), ModemSettings())
        async with Emulator(tmp_path / "held", USR):
            await first.open(print)
            assert "another program is using it" in await refusal("held")
            await first.close()
        assert "no such file" in await refusal("missing")
        assert "not a serial port" in await refusal("plain")

    (tmp_path / "plain").touch()
    run(main())


@pytest.mark.parametrize("table", [{"codec_number": 4}, {"commands": ["ATZ\rATD1"]}, {"rings": 0}])
def test_settings_that_make_no_sense_are_refused(table):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(table, ModemSettings)
