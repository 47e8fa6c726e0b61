"""The kiosk's parts: keyboard, line, scenes, screen and command."""

import asyncio
import io
import socket
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from scripts.rigs import voices
from scripts.rigs.gateway import Gateway
from tests import habits
from tests.hardware.fake_card import FakeCard, until
from tests.helpers import phone, record_language, voiceline
from tests.needs import need_module, need_program
from voiceline.dsp.audio import silence
from voiceline.dsp.signalling.tones import tone
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.machine import MASK, Dialogue
from voiceline.ivr.dialogue.messages import Cue, Pressed, Reply, Spoke
from voiceline.ivr.dialogue.table import Plan
from voiceline.ivr.errors import InputError
from voiceline.ivr.kiosk.command import Command
from voiceline.ivr.kiosk.keyboard import ERASE, GAP, Keyboard
from voiceline.ivr.kiosk.line import KioskLine
from voiceline.ivr.kiosk.scene import scene_of
from voiceline.ivr.kiosk.screen import BARS, bars_for, draw
from voiceline.ivr.settings import changed
from voiceline.ivr.settings.kiosk import KioskSettings
from voiceline.ivr.settings.web import WebhookSettings
from voiceline.prompts.catalogue import Prompts
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.outbox import outbox

SEQUENCES = ["[A", "[15~", "[1;5C", "[[A", "OP", "O2P", "5", "*", "\r", "\x1b[3~", "[<0;12;34M"]
MEANINGLESS = [*(f"\x1b{rest}" for rest in SEQUENCES), *"\x03\x04\x13\x1a\x1c q²٣"]


@given(st.lists(st.sampled_from([*"0123456789*#", *MEANINGLESS])), st.integers(1, 9))
def test_only_a_keypads_keys_get_through_however_the_input_is_cut(presses, size):
    typed, keyboard = "".join(presses).encode(), Keyboard()
    keys = [key for at in range(0, len(typed), size) for key in keyboard.feed(typed[at:][:size], 0)]
    assert keys == [press for press in presses if press not in MEANINGLESS]


def test_enter_is_hash_and_escape_does_not_swallow_the_next_key():
    keyboard = Keyboard()
    assert keyboard.feed(b"\r\x7f\x1b", 0) == ["#", ERASE]
    assert keyboard.feed(b"7", GAP) == ["7"]


def visit(home, monkeypatch, story, *watchers):
    card, line, service = FakeCard(), KioskLine(KioskSettings(device="usb")), Service(home)
    service.watchers += watchers
    monkeypatch.setitem(sys.modules, "pyaudio", card)
    monkeypatch.setattr("voiceline.hardware.soundcard.card.IDLE_POLLS", 10_000)

    async def main():
        async with card.running(service, line):
            await story(card, line)

    asyncio.run(main())


def test_talk_in_the_room_starts_no_visit_and_a_hum_ends_none(home, monkeypatch):
    async def story(card, line):
        await card.sound(voices.audio(voices.synthetic("owner")[0]).samples, silence(1))
        assert line.connection is None
        line.press("1")
        await card.sound(tone(425, 4))
        assert line.connection

    visit(home, monkeypatch, story)


def test_a_stuck_key_makes_one_call_only(home, monkeypatch):
    monkeypatch.setattr("voiceline.hardware.soundcard.presence.PAUSE", 10**6)

    async def story(card, line):
        for _ in range(30):
            line.press("1")
        await until(lambda: line.connection is None)
        line.press("1")
        assert line.connection is None

    visit(home, monkeypatch, story)


def test_the_next_visitor_may_key_straight_after_a_finished_number_but_not_within_one(
    home, monkeypatch
):
    monkeypatch.setattr("voiceline.hardware.soundcard.presence.PAUSE", 10**6)
    keyed = []

    async def story(card, line):
        line.press("8")
        last = line.connection
        for key in "3914###":
            line.press(key, anew=True)
        assert line.connection is last
        for key in "42":
            line.press(key, anew=line.connection is last)
        await until(lambda: "42" in keyed)

    visit(home, monkeypatch, story, lambda call: keyed.append(call.dialogue.keyed))


def at_the_keyboard(caller, line):
    gateway = Gateway()

    def exchange(heard):
        keys, speech = gateway.split(caller.exchange(heard))
        for key in keys:
            line.press(key)
        return speech

    return SimpleNamespace(exchange=exchange)


@pytest.mark.slow
def test_owners_with_habits_get_in_at_the_first_try_and_no_pin_is_shown(home, monkeypatch):
    callers, scenes = habits.callers(home), []

    def watch(call):
        scenes.append(scene_of(call.dialogue, call.caption, call.words))

    async def story(card, line):
        for caller in callers:
            card.caller = at_the_keyboard(caller, line)
            await card.run_for(2)
            line.press("#")  # since a `Caller` waits to be greeted
            await until(lambda: line.connection is None)

    visit(home, monkeypatch, story, watch)
    habits.all_got_in(home, map(habits.tones_heard, callers))
    shown = {scene.digits for scene in scenes}
    assert MASK * len(voices.PIN) in shown
    assert voices.PIN[:4] not in shown


def scene_after(*events):
    dialogue = Dialogue(Plan(), lambda: "38160")
    for event in events:
        for step in map(Pressed, event) if isinstance(event, str) else [event]:
            dialogue.handle(step)
    prompts = Prompts()
    return scene_of(dialogue, prompts.say(dialogue.step.say).text, prompts.languages["en"].screen)


def drawn(scene, width, height):
    console = Console(file=io.StringIO(), width=width, height=height)
    console.print(draw("[bold]Door", scene, 10, width, height))
    return console.file.getvalue()


def test_an_id_is_shown_and_a_code_is_masked():
    assert scene_after("*007").digits == "007"
    assert scene_after("*007#1234").digits == MASK * 4


def test_the_digits_to_say_are_shown_large():
    scene = scene_after("007#", Spoke(silence(1)), Reply(Cue.PROCEED, digits="38160"))
    assert (scene.digits, scene.steps[scene.step]) == ("38160", "Digits")
    assert "▀▀█ █▀█ ▄█  █▀▀ █▀█" in drawn(scene, 80, 24)
    assert "38160" in drawn(scene, 40, 12)


@pytest.mark.settings(challenge=False)
@pytest.mark.parametrize(
    ("status", "heading", "logged"),
    [
        (0, "Verified", ("accept", "match")),
        (1, "Could not let you in", ("incomplete", "command_failed")),
        (77, "Could not let you in", ("reject", "entry_refused")),
    ],
)
def test_screen_log_and_webhook_say_whether_the_command_let_the_visitor_in(
    verifier, home, status, heading, logged
):
    webhook = WebhookSettings("http://127.0.0.1:9/never-sent", "sixteen characters")
    home.settings = changed(home.settings, webhook=webhook)
    queued, scenes = [], []

    async def door(verdict):
        with home.store.reading() as tx:
            queued.append(outbox.count(tx))
        words = sys.executable, "-c", f"raise SystemExit({status})"
        return await Command(KioskSettings(command=words)).on_accept(verdict)

    service = Service(home, door)
    service.watchers.append(lambda c: scenes.append(scene_of(c.dialogue, c.caption, c.words)))
    phone(service, "007#", voices.synthetic("owner")[5])
    assert {scene.heading for scene in scenes if scene.is_ending} == {heading}
    with home.store.reading() as tx:
        assert [(entry.decision, entry.reason) for entry in calls.search(tx)] == [logged]
        assert [*queued, outbox.count(tx)] == [0, 1]


@pytest.mark.parametrize(("width", "height"), [(80, 24), (40, 12), (200, 60)])
def test_the_longest_id_fits_a_screen_of_any_size(width, height):
    page = drawn(scene_after("1" * 20), width, height)
    assert [len(line) for line in page.splitlines()] == [width] * height
    assert all(words in page for words in ("[bold]Door", "Your I.D.", "■" * 10))
    assert "1" * 20 in page or page.count("▄█") == 20
    page.encode("cp437")  # what the Linux console's own font has


def test_the_meter_runs_from_silence_to_full_scale():
    assert [bars_for(level) for level in (-90, -30, 0, 3)] == [0, BARS // 2, BARS, BARS]


def run_command(script, decision="accept", customer="007", **settings):
    words = sys.executable, "-c", script, "{customer}", "$(echo {customer}); *"
    command = Command(KioskSettings(command=words, **settings))

    async def main():
        when = datetime.now(UTC)
        verdict = Verdict(customer=customer, decision=decision, call="c", line="", at=when)
        command.start(verdict)
        await command.finish()
        return await command.on_accept(verdict) if verdict.accepted else None

    return asyncio.run(main())


def test_the_command_gets_the_customer_as_data_and_no_shell(capfd):
    run_command("import os, sys; print(sys.argv[1:], os.environ['VOICELINE_CUSTOMER'])")
    assert capfd.readouterr() == ("", "['007', '$(echo {customer}); *'] 007\n")


@pytest.mark.parametrize("decision", ["reject", "enrolled", "defer", "retry", "incomplete"])
def test_only_an_accept_runs_the_command_unless_it_is_set_otherwise(capfd, decision):
    script = "import os; print(os.environ['VOICELINE_DECISION'])"
    run_command(script, decision)
    assert capfd.readouterr().err == ""
    run_command(script, decision, customer=None, command_on=(decision,))
    assert capfd.readouterr().err == f"{decision}\n"


def test_a_command_past_its_time_is_stopped_even_if_it_resists(monkeypatch, caplog):
    monkeypatch.setattr("voiceline.ivr.kiosk.command.LAST_WORDS", 0.5)
    psutil = need_module("psutil")
    script = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(77)"
    assert run_command(script, command_seconds=1) == "command_failed"
    assert "ran out of time" in caplog.text
    children = psutil.Process().children()
    ours = [child for child in children if script in child.cmdline()]
    assert not psutil.wait_procs(ours, timeout=30)[1]


def test_a_failed_command_is_logged_and_a_missing_one_is_refused(caplog):
    assert run_command("raise SystemExit(4)") == "command_failed"
    assert run_command("pass") is None
    assert "gave status 4" in caplog.text
    with pytest.raises(InputError, match="'open-sesame --now' is not a program"):
        Command(KioskSettings(command=("open-sesame --now",))).check()


@pytest.mark.slow
def test_doctor_names_a_missing_command_and_a_web_address_in_use(home_folder):
    home_folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        web = f'web.listen = "127.0.0.1:{taken.getsockname()[1]}"'
        (home_folder / "config.toml").write_text(f'kiosk.command = ["open-sesame"]\n{web}')
        done = voiceline("doctor")
    assert done.returncode == 3
    assert "FAIL  kiosk: the kiosk's command 'open-sesame' is not a program" in done.stdout
    assert "FAIL  web: cannot serve the web at 127.0.0.1" in done.stdout


DOOR = Path(__file__).parents[2] / "examples/door"
RELEASE, LOCK = bytes.fromhex("a00101a2"), bytes.fromhex("a00100a1")


@pytest.fixture
def relay(tmp_path, monkeypatch):
    (relay := tmp_path / "relay").touch()
    monkeypatch.setenv("DOOR_RELAY", str(relay))
    return relay


@pytest.mark.realtime
@pytest.mark.parametrize("seconds", [2, 10], ids=["stopped by a signal", "left to finish"])
def test_the_visitor_is_told_while_the_door_is_open_and_the_kiosk_ends_with_it_locked(
    relay, seconds
):
    command = Command(KioskSettings(command=(str(DOOR / "open-door"),), command_seconds=seconds))

    async def main():
        assert await command.run(Verdict(call="c", line="kiosk", at=datetime.now(UTC))) is None
        assert relay.read_bytes() == RELEASE
        await command.finish()

    asyncio.run(main())
    assert relay.read_bytes() == RELEASE + LOCK


def test_the_doors_unit_may_use_the_relay_and_locks_it_at_every_start_and_stop(relay):
    lines = (DOOR / "door.conf").read_text().splitlines()
    unit = dict(line.split("=", 1) for line in lines if "=" in line)
    assert unit["DeviceAllow"] == unit["Environment"].removeprefix("DOOR_RELAY=") + " rw"
    for moment in "ExecStartPre", "ExecStopPost":
        subprocess.run([DOOR / "open-door", *unit[moment].split()[1:]], check=True)
    assert relay.read_bytes() == LOCK * 2


@pytest.mark.parametrize("name", ["voiceline.service", "voiceline-kiosk.service"])
def test_systemd_finds_no_fault_in_a_unit(tmp_path, name):
    unit = (Path(__file__).parents[2] / "docs/systemd" / name).read_text()
    (tmp_path / name).write_text(unit.replace("/opt/voiceline/bin/voiceline", sys.executable))
    (drop_ins := tmp_path / f"{name}.d").mkdir()
    door = (DOOR / "door.conf").read_text().replace("/usr/local/bin", str(DOOR))
    (drop_ins / "door.conf").write_text(door if "kiosk" in name else "")
    command = [need_program("systemd-analyze"), "verify", tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, name in done.stderr) == (0, False), done.stderr


def test_a_kiosk_has_its_own_menu_and_backspace_after_it_starts_no_enrolment(home, monkeypatch):
    record_language(home, "es")
    kiosk = KioskSettings(device="usb", language=("en", "es"))
    home.settings = changed(home.settings, kiosk=kiosk)
    card, line, service = FakeCard(), KioskLine(kiosk), Service(home)
    monkeypatch.setitem(sys.modules, "pyaudio", card)
    scenes = []
    service.watchers.append(lambda c: scenes.append(scene_of(c.dialogue, c.caption, c.words)))

    async def main():
        async with card.running(service, line):
            for key in "2", ERASE, "7":
                line.press(key)
            await until(lambda: scenes and scenes[-1].digits == "7")
            assert scenes[-1].steps == ("Idioma", "Número", "Frase", "Dígitos", "Resultado")

    asyncio.run(main())
