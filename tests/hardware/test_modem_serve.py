"""`voiceline serve --modem` in a process of its own, called with real speech."""

import asyncio
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from scripts.rigs.server import serving
from scripts.rigs.voices import CLEAR_SPEAKER, Person, claiming, enrolling, saved, synthetic
from tests.helpers import COMMAND, PATIENCE, enrol_with_digits, messages, script, voiceline
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.modem.device import Emulator
from voiceline.hardware.simulation.modem.dialects import CONEXANT, USR
from voiceline.hardware.simulation.modem.exchange import Scenario
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.simulation.synthetic import digit_speaker

pytestmark = pytest.mark.realtime


@contextmanager
def emulating(port, *options):
    """`voiceline emulator`, once its port exists."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "emulator", port, *options], text=True, **pipes) as process:
        try:
            assert "voiceline serve --modem" in next(messages(process.stderr))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("dialect", [CONEXANT, USR], ids=["conexant", "usr"])
def test_a_customer_enrols_and_is_told_from_a_stranger_and_a_recording(home, tmp_path, dialect):
    owner, stranger = Person.real(CLEAR_SPEAKER), Person.real(2)
    code = Customers(home).add("1976").digits
    calls = [
        ["*", "1976#", f"{code}#", "1", *enrolling(owner.say)],
        *(["1976#", *claiming(say)] for say in (owner.say, stranger.say, owner.play_back)),
    ]
    # The emulator's flow control sets the pace, at ten times the clock's.
    (home.path / "config.toml").write_text("[modem]\nlead_seconds = 60")

    async def main():
        async with Emulator(tmp_path / "modem", dialect, hurried=True) as emulator:
            with ExitStack() as stack:
                service = serving("--modem", emulator.link)
                server = await asyncio.to_thread(stack.enter_context, service)
                for moves in calls:
                    await emulator.call(Scenario(Caller(moves, LineModel())))
                return [await asyncio.to_thread(server.verdict) for _ in calls]

    verdicts = asyncio.run(asyncio.wait_for(main(), 2 * PATIENCE))
    assert [(verdict["decision"], verdict["reason"]) for verdict in verdicts] == [
        ("enrolled", "enrolled"),
        ("accept", "match"),
        ("reject", "mismatch"),
        ("reject", "wrong_digits"),
    ]
    assert verdicts[1]["factors"] == ["phrase", "digits", "pin"]
    assert {(verdict["customer"], verdict["caller_id"]) for verdict in verdicts} == {
        ("1976", "5550100")
    }


def test_a_typed_call_is_verified_in_real_time_with_default_settings(home, tmp_path):
    port, speaker = tmp_path / "modem", digit_speaker("owner")
    speaker.say("0123456789" * 3)  # the emulator will use these takes
    enrol_with_digits(home, "1976", speaker)
    take = saved(tmp_path / "a take.wav", synthetic("owner")[5])
    with emulating(port, "--dialect", "usr") as emulator, serving("--modem", port) as server:
        typed = f"1976# missing.wav\n\n1976# '{take}' owner-digits owner-7 owner-digits"
        printed, complaints = emulator.communicate(typed, timeout=PATIENCE)
        verdict = server.verdict()
        assert (verdict["decision"], verdict["factors"]) == ("accept", ["phrase", "digits"])
        server.wait_for_log("reopening")
    assert (emulator.returncode, printed.count("ended after")) == (0, 1)
    assert "not dialled" in complaints


def test_the_calls_that_the_manual_gives_go_as_it_says(home, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/analogue.md").read_text()
    (typed,) = re.findall(r"```\n(\* 1976#.*?)```", manual, re.S)
    port, code = tmp_path / "modem", Customers(home).add("1976").digits
    with emulating(port) as emulator, serving("--modem", port) as server:
        emulator.communicate(typed.replace("CODE", code), timeout=2 * PATIENCE)
        verdicts = [server.verdict() for _ in typed.splitlines()]
    assert [verdict["reason"] for verdict in verdicts] == ["enrolled", "match", "mismatch"]
    assert verdicts[1]["factors"] == ["phrase", "digits", "pin"]


def test_doctor_names_the_modem_and_a_stopped_emulator_takes_its_port_away(home_folder):
    home_folder.mkdir()
    port = home_folder / "modem"
    (home_folder / "config.toml").write_text(f"[modem]\nports = ['{port}']")
    with emulating(port) as emulator:
        assert "Emulated Conexant CX93001, with mu-law" in voiceline("doctor").stdout
        emulator.send_signal(signal.SIGINT)
        assert emulator.wait(PATIENCE) == 0
    assert not port.is_symlink()
    refused = voiceline("serve")
    assert refused.returncode == 2
    assert "cannot open the port: no such file" in refused.stderr


def test_a_short_soak_finds_nothing_wrong():
    assert "line ready" in script("soak.modem", "--calls", "20")
