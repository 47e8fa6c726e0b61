"""The guides in examples/, each followed from an empty home."""

import asyncio
import json
import os
import re
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import openpyxl
import pytest

from scripts.rigs.asterisk import Telephone, asterisk
from scripts.rigs.needs import need_module, need_program
from scripts.rigs.network import private_network
from scripts.rigs.server import serving
from scripts.rigs.sipp import answers_a_call, sipp
from scripts.rigs.voices import Person, by_ear, claiming, enrolling
from tests.hardware.pulse import DEVICE, pulse_room, wait_until
from tests.hardware.switchboard import ENDPOINTS
from tests.helpers import PATIENCE, blocks, shell, voiceline
from tests.ivr.test_kiosk_terminal import Kiosk
from tests.test_prompts import VOICE
from voiceline import Home

pytestmark = pytest.mark.realtime

EXAMPLES = Path(__file__).parents[1] / "examples"
PEOPLE = {"agent": 5901, "reception": 5902}  # the ports of their telephones


def steps(example):
    """A guide's blocks of commands: those that set up, and those that come after the start."""
    guide = blocks(EXAMPLES / example / "README.md", "sh")
    assert "pip install" in guide[0]
    (start,) = (n for n, block in enumerate(guide) if re.search(r"line (serve|kiosk)\n", block))
    return "".join(guide[1:start]), "".join(guide[start + 1 :])


def run(example, commands):
    return shell(commands, EXAMPLES / example)


def codes(home_folder):
    _, *rows = openpyxl.load_workbook(home_folder / "codes.xlsx").active.values
    return {id: code for id, _, _, code, *_ in rows}


def dialplan(home_folder):
    assert {file.stat().st_mode & 0o777 for file in home_folder.glob("*.token")} == {0o600}
    token = (home_folder / "pbx.token").read_text().strip()
    included = (EXAMPLES / "asterisk/voiceline.conf").read_text()
    own = (EXAMPLES / "help-desk/extensions.conf").read_text()
    return own.replace("#include voiceline.conf", included.replace("paste-the-token-here", token))


def test_the_help_desk_verifies_in_spanish_and_sends_the_rest_to_a_person(home_folder, tmp_path):
    need_module("baresip")
    need_module("piper")
    need_program("sipp")
    set_up, afterwards = steps("help-desk")
    run("help-desk", set_up.replace("es_ES-davefx-medium", VOICE))
    owner, stranger = Person.synthetic("owner"), Person.synthetic("stranger")
    prompts, code = Home().prompts(), codes(home_folder)["01001"]
    phones = "".join(
        f"[{name}](telephone)\naors={name}\n[{name}]\ntype=aor\ncontact=sip:127.0.0.1:{port}\n"
        for name, port in PEOPLE.items()
    )

    def call(*moves):
        return Telephone(*moves).dial(tmp_path, "4357")

    def answer(person, calls, *headers):
        """Their telephone must ring so often, with these patterns among its headers."""
        flags = "-timeout", "900s", "-trace_msg", "-message_file", tmp_path / f"{person}.log"
        options = {"calls": calls, "port": PEOPLE[person], "options": flags}
        return sipp(tmp_path, answers_a_call(*headers), **options)

    async def member_of_staff():
        await call(f"1*01001#{code}#1", *enrolling(owner.say, prompts))
        await call("101001#", *claiming(owner.say, prompts))

    async def everyone():
        await asyncio.gather(
            answer("agent", 1, "Verified 01001", "X-Voiceline-Call: [0-9a-f-]{36}"),
            answer("reception", 3, "NOT VERIFIED"),
            member_of_staff(),
            call("20#"),
            call("201002#", *by_ear(stranger.say, prompts=prompts)),  # before anyone has a PIN
        )

    with (
        private_network(),
        asterisk(tmp_path, dialplan(home_folder), ENDPOINTS + phones),
        serving() as server,
    ):
        asyncio.run(everyone())
        verdicts = {verdict["reason"]: verdict for verdict in (server.verdict() for _ in range(4))}
        token = {"Authorization": f"Bearer {(home_folder / 'desk.token').read_text().strip()}"}
        url = f"http://127.0.0.1:8427/api/calls/{verdicts['match']['call']}/name"
        name = httpx.get(url, headers=token, timeout=PATIENCE, trust_env=False).text

    assert verdicts.keys() == {"enrolled", "match", "asked_for_help", "not_enrolled"}
    assert verdicts["match"]["factors"] == ["phrase", "digits", "pin"]
    assert {verdicts[reason]["transfer"] for reason in verdicts if reason != "enrolled"} == {"done"}
    told = re.findall(
        r"X-Voiceline-Call: ([0-9a-f-]{36})", (tmp_path / "reception.log").read_text()
    )
    assert set(told) == {verdicts[reason]["call"] for reason in ("asked_for_help", "not_enrolled")}
    assert name == "Ejemplo Número Uno"
    assert "Ejemplo Número Uno" in run("help-desk", afterwards)


def test_the_door_opens_only_in_its_hours_and_while_it_is_not_closed(
    home_folder, tmp_path, monkeypatch
):
    (relay := tmp_path / "relay").touch()
    monkeypatch.setenv("DOOR_RELAY", str(relay))
    monkeypatch.setenv("PATH", f"{EXAMPLES / 'door'}:{os.environ['PATH']}")
    set_up, afterwards = steps("door")
    run("door", set_up)
    student, now = Person.synthetic("owner"), datetime.now(ZoneInfo("Europe/Madrid"))

    def open_from(hours):
        start, end = now + timedelta(hours=hours), now + timedelta(hours=hours + 2)
        week = f"mon-sun {start:%H:%M}-{end:%H:%M} Europe/Madrid"
        assert voiceline("group", "set", "students", "--hours", week).returncode == 0

    def visit(until):
        kiosk.shows("Welcome")
        kiosk.type("201\r")
        kiosk.shows("Your PIN")
        kiosk.type("83914\r")
        kiosk.shows(until)
        return json.loads(voiceline("calls", "--limit", "1", "--json").stdout)["reason"]

    with pulse_room() as room, ExitStack() as stack:
        kiosk = Kiosk(stack, room, "--soundcard", DEVICE)
        room.speak_after_tones(by_ear(student.say))
        kiosk.type(f"*201\r{codes(home_folder)['201']}\r1")
        kiosk.shows("Choose a PIN")
        kiosk.type("83914\r83914\r")
        kiosk.has_shown("Enrolled")

        open_from(-1)
        (closed := home_folder / "closed").touch()
        assert (visit("Could not let you in"), relay.read_bytes()) == ("entry_refused", b"")
        closed.unlink()
        assert visit("Verified") == "match"
        wait_until(lambda: relay.read_bytes().hex() == "a00101a2a00100a1", lambda: "the relay")
        open_from(3)
        assert visit("Once more") == "outside_hours"
    assert len(relay.read_bytes()) == 8
    assert "Example student" in run("door", afterwards)
