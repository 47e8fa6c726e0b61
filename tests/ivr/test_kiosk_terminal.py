"""`voiceline kiosk` as an outside process, on a pty and a real PulseAudio."""

import json
import os
import signal
import subprocess
import sys
import termios
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from scripts.rigs import voices
from tests.hardware.pulse import DEVICE, pulse_room, wait_until
from tests.helpers import COMMAND, PATIENCE, dump, voiceline
from tests.needs import need_module, need_program
from tests.web.test_webhook import SECRET, Receiver
from voiceline.ivr.admin.customers import Customers

pytestmark = pytest.mark.realtime

WELCOME = "Welcome"
DOOR = "import sys; print(sys.argv[2], file=open(sys.argv[1], 'a')); print('clunk')"


class Kiosk:
    def __init__(self, stack, room, *options):
        pyte = need_module("pyte")
        self.master, self.terminal = os.openpty()
        termios.tcsetwinsize(self.terminal, (24, 80))
        self.mode = termios.tcgetattr(self.terminal)
        self.written = b""
        self._screen = pyte.Screen(80, 24)
        self._emulator, self._drawing = pyte.ByteStream(self._screen), threading.Lock()
        self.process = subprocess.Popen(
            [need_program("setsid"), "--ctty", *COMMAND, "kiosk", *options],
            env=room.env | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"},
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.terminal),
        )
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        stack.callback(os.close, self.master)
        stack.callback(reader.join, PATIENCE)
        stack.callback(os.close, self.terminal)
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)
        self.shows(WELCOME)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def screen(self):
        with self._drawing:
            return "\n".join(self._screen.display)

    def shows(self, words):
        wait_until(lambda: words in self.screen(), lambda: f"{words!r} in\n{self.screen()}")

    def has_shown(self, words):
        """For what stays up only briefly, and a busy machine could miss."""
        wait_until(lambda: words.encode() in self.written, lambda: f"{words!r}:\n{self.screen()}")

    def _read(self):
        with suppress(OSError):
            while data := os.read(self.master, 65536):
                self.written += data
                with self._drawing:
                    self._emulator.feed(data)


@pytest.fixture
def room():
    with pulse_room() as room:
        yield room


@pytest.fixture
def start(home, room):
    with ExitStack() as stack:
        home.path.mkdir(exist_ok=True)

        def start(**settings):
            command = [sys.executable, "-c", DOOR, str(home.path / "door"), "{customer}"]
            settings = {"device": DEVICE, "command": command} | settings
            with (home.path / "config.toml").open("a") as config:
                config.writelines(
                    f"kiosk.{name} = {json.dumps(v)}\n" for name, v in settings.items()
                )
            return Kiosk(stack, room)

        yield start


def test_a_real_speaker_enrols_and_only_their_accept_opens_the_door(home, room, start):
    def claim():
        kiosk.type("007\r")
        kiosk.shows("Key your PIN")
        kiosk.type(f"{voices.PIN}\r")

    code, owner = Customers(home).add("007").digits, voices.Person.real(voices.CLEAR_SPEAKER)
    kiosk = start(rate=48_000)
    room.speak_after_tones(voices.by_ear(owner.say))
    kiosk.type(f"*007\r{code}")
    kiosk.has_shown("Your enrolment code")
    kiosk.type("\r1")
    kiosk.has_shown("Take 1 of 6")
    kiosk.shows("Choose a PIN")
    kiosk.type(f"{voices.PIN}\r" * 2)
    kiosk.has_shown("Enrolled")
    assert not (home.path / "door").exists()
    claim()
    kiosk.has_shown("Verified")
    room.speak_after_tones(voices.by_ear(owner.play_back))
    claim()
    kiosk.shows("Once more")
    kiosk.process.terminate()
    assert kiosk.process.wait(PATIENCE) == 0
    refused, accepted, _ = map(json.loads, voiceline("calls", "--json").stdout.splitlines())
    assert (accepted["decision"], accepted["factors"]) == ("accept", ["phrase", "digits", "pin"])
    assert (refused["decision"], refused["reason"]) == ("reject", "wrong_digits")
    assert (home.path / "door").read_text() == "007\n"
    assert all(words in kiosk.written for words in (b"Speak now", b"Take 5 of 5"))
    assert not any(words in kiosk.written for words in (b"clunk", b"ALSA", b"answering"))
    assert "clunk" in (home.path / "kiosk.log").read_text()


@pytest.mark.settings(challenge=False)
def test_a_stranger_who_keys_by_tone_is_told_nothing_and_stays_out(verifier, home, room, start):
    kiosk = start()
    room.speak_after_tones(voices.real(2))
    room.key("007#")
    kiosk.has_shown("Not verified")
    kiosk.shows(WELCOME)
    assert not (home.path / "door").exists()
    assert not any(word in kiosk.written.lower() for word in (b"score", b"match"))


def test_its_own_echo_is_no_take_and_it_goes_idle_when_nobody_speaks(verifier, room, start):
    room.loop_speaker_into_microphone(0.7)
    kiosk = start(silence_seconds=8)
    kiosk.type("007\r")
    kiosk.has_shown("I did not hear you")
    kiosk.shows(WELCOME)
    assert len(dump(verifier.home)["calls"]) == 1


def test_no_key_stops_or_freezes_it_and_sigterm_restores_the_terminal(home, start):
    kiosk = start()
    controls, sequences = "\x03\x1a\x1c\x04\x13\x16\x0f\x00", "\x1b[15~\x1b[1;5A\x1bOP\x1b7"
    kiosk.type(controls + sequences + "quit٣")
    time.sleep(1)
    assert WELCOME in kiosk.screen()
    kiosk.type(f"99\x7f4{controls}{sequences}2\r")
    kiosk.has_shown("Listen and repeat")
    kiosk.process.send_signal(signal.SIGTERM)
    assert kiosk.process.wait(PATIENCE) == 0
    assert termios.tcgetattr(kiosk.terminal) == kiosk.mode
    kiosk.has_shown("\x1b[?1049l")  # the screen that was there before
    call = json.loads(voiceline("calls", "--json").stdout)
    assert (call["customer"], call["reason"], call["line"]) == ("42", "shut_down", "kiosk")


def test_its_verdicts_reach_the_webhook(home, start):
    with Receiver() as receiver:
        hook = f'webhook.url = "{receiver.url}"\nwebhook.secret = "{SECRET}"\n'
        (home.path / "config.toml").write_text(hook)
        start(silence_seconds=1).type("42")
        receiver.timeout = PATIENCE
        receiver.handle_request()
        assert json.loads(receiver.requests.get(timeout=PATIENCE)[1])["line"] == "kiosk"


def test_it_says_so_while_its_card_is_gone(room, start):
    kiosk = start()
    room.server.kill()
    room.server.wait()
    kiosk.shows("Out of order")
    room.start_server()
    kiosk.shows(WELCOME)


def test_without_a_terminal_it_is_refused():
    done = voiceline("kiosk", stdin=subprocess.DEVNULL)
    assert done.returncode == 2
    assert done.stderr == "voiceline: the kiosk needs a terminal for its keyboard and screen\n"
