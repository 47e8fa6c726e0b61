"""examples/web-app, started as its guide says and used in a real browser."""

import os
import re
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from scripts.rigs.voices import PIN, Person
from tests.helpers import PATIENCE, activated, blocks, free_port
from tests.web.calling import passes_axe, speak
from tests.web.operating import button, expect, press
from voiceline import Calls, recent_alerts
from voiceline.dsp.audio import silence

pytestmark = pytest.mark.realtime

EXAMPLE = Path(__file__).parents[2] / "examples/web-app"
EMAIL = "ann+shop@example.com"


@pytest.fixture
def site():
    install, start = blocks(EXAMPLE / "README.md", "sh")
    assert "pip install" in install
    service, port = f"127.0.0.1:{free_port()}", free_port()
    start = start.replace("127.0.0.1:8427", service).replace("--port 8000", f"--port {port}")
    with subprocess.Popen(
        ["timeout", str(4 * PATIENCE), "sh", "-ec", start],
        cwd=EXAMPLE,
        env=activated() | {"SERVICE_URL": f"http://{service}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            log = ""
            while not ("ready for calls" in log and "Uvicorn running" in log):
                log += (line := process.stdout.readline())
                assert line, log
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def answer(page, step, say):
    expect(page.get_by_text(step)).to_be_visible()
    speak(page, say(re.sub(r"\D", "", page.inner_text("#words"))))
    press(page, "Done")


def nothing(digits):
    return silence(0.5)


def begin(page, action, pin=PIN, email=EMAIL):
    page.get_by_label("Email").fill(email)
    page.get_by_label("PIN").fill(pin)
    press(page, action)


def told(page, words):
    expect(page.get_by_role("status")).to_contain_text(words)


def test_a_user_enrols_and_signs_in_despite_slips_and_a_stranger_does_not(site, tab, home):
    owner, stranger = Person.synthetic("owner"), Person.synthetic("stranger")
    tab.add_init_script(path=Path(__file__).with_name("stream_microphone.js"))
    tab.goto(site)
    begin(tab, "Enrol")
    told(tab, "agree first")
    passes_axe(tab)

    tab.get_by_label("I agree").check()
    begin(tab, "Enrol", email="o'neil@example.com")  # refused before anything is recorded
    expect(tab.locator("[name=email]:invalid")).to_be_visible()
    begin(tab, "Enrol", pin="1234", email=EMAIL.title())
    for number in range(1, 10):
        answer(tab, f"Recording {number} of 9", nothing if number == 2 else owner.say)
    told(tab, "choose another PIN")
    begin(tab, "Enrol", email=EMAIL.title())
    told(tab, "Recording 2 is unusable")
    answer(tab, "Recording 2 of 9", owner.say)
    told(tab, "You are enrolled")

    begin(tab, "Sign in")
    answer(tab, "The phrase.", stranger.say)
    with tab.expect_response("**/sign-in") as refusal:
        answer(tab, "The digits.", stranger.say)
    told(tab, "could not be verified")
    assert not re.search("mismatch|score", refusal.value.text())
    assert tab.context.cookies() == []

    begin(tab, "Sign in")
    answer(tab, "The phrase.", owner.say)
    answer(tab, "The digits.", nothing)
    answer(tab, "The digits again", owner.say)
    expect(tab.get_by_text(f"You are signed in as {EMAIL}")).to_be_visible()
    assert [v.decision for v in Calls(home).search()] == ["accept", "retry", "reject"]
    assert recent_alerts(home) == []
    press(tab, "Sign out")
    expect(button(tab, "Sign in")).to_be_visible()

    with httpx.Client(base_url=site, trust_env=False, timeout=PATIENCE) as client:
        # The last two find the ID locked, and must look like the rest.
        asked = [client.post("/challenge", data={"email": EMAIL}).json() for _ in range(7)]
        assert all(re.fullmatch(r"\d{5}", digits) for digits in asked)
        assert client.post("/challenge", data={"email": "a@b/../007"}).status_code == 422
