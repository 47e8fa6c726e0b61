"""`voiceline serve --soundcard` and `doctor` as outside processes, on a real PulseAudio."""

import re
import signal
import threading
import time

import pytest

from scripts.rigs import voices
from scripts.rigs.server import serving
from tests.hardware.pulse import DEVICE, pulse_room, wait_until
from tests.helpers import PATIENCE, voiceline
from voiceline.dsp.signalling.tones import tone
from voiceline.ivr.admin.customers import Customers

pytestmark = pytest.mark.realtime


@pytest.fixture
def room():
    with pulse_room() as room:
        yield room


@pytest.mark.settings(challenge=False, pin=False)
def test_a_real_speaker_enrols_and_is_accepted(home, room):
    code, takes = Customers(home).add("007").digits, voices.real(1)
    with serving("--soundcard", DEVICE, env=room.env) as server:
        room.speak_after_tones(takes)
        room.key(f"*007#{code}#1")
        assert server.verdict()["decision"] == "enrolled"
        room.key("007#")
        verdict = server.verdict()
        assert (verdict["customer"], verdict["decision"]) == ("007", "accept")
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0


@pytest.mark.settings(challenge=False)
def test_the_line_outlives_a_stall_and_its_sound_server_and_rejects_a_stranger(verifier, room):
    with serving("--soundcard", DEVICE, env=room.env) as server:
        room.speak_after_tones([])
        room.key("007#")
        wait_until(lambda: room.tones, "the start tone")
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        server.process.send_signal(signal.SIGCONT)
        time.sleep(1)
        room.server.kill()
        room.server.wait()
        assert server.verdict()["reason"] == "line_lost"
        room.start_server()
        server.wait_for_log("is ready again")
        room.speak_after_tones(voices.real(2))
        room.key("007#")
        assert server.verdict()["decision"] == "reject"
    assert not [line for line in server.log if not line.startswith("{")]  # such as ALSA's


def test_doctor_shows_each_device_with_its_rate_and_level(home_folder, room):
    home_folder.mkdir()
    (home_folder / "config.toml").write_text(
        f'soundcard.device = "{DEVICE}"\nkiosk.device = "{DEVICE}"\nkiosk.rate = 48000\n'
        'web.listen = "127.0.0.1:0"'
    )
    threading.Thread(target=room.say, args=[tone(1000, PATIENCE / 2, -20)], daemon=True).start()
    done = voiceline("doctor", env=room.env)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"ok +soundcard line: input line at \d+ Hz, output line at", done.stdout)
    assert re.search(
        r"ok +kiosk: input line at 48000 Hz.* level -\d+ dBFS, peak -2[234]", done.stdout
    )
    assert "ok    web: ready" in done.stdout


def test_a_missing_device_is_refused_in_one_line(room):
    done = voiceline("serve", "--soundcard", "no such card", env=room.env)
    assert done.returncode == 2
    assert re.fullmatch(
        r"voiceline: soundcard no such card: .* choose from .*'line'.*\n", done.stderr
    )
