"""A real PulseAudio with two null sinks, and a person at the other side of them."""

import os
import subprocess
import tempfile
import threading
import time
from collections import deque
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from scripts.rigs import voices
from tests.helpers import PATIENCE
from tests.needs import need_module, need_program
from voiceline.dsp.audio import FRAME, from_pcm16, to_pcm16
from voiceline.dsp.signalling.tones import START_HZ, is_pitch, key_tones

DEVICE = "line"
ALSA = """pcm.line { type asym
  capture.pcm { type pulse device "microphone.monitor" }
  playback.pcm { type pulse device "speaker" } }
"""
RAW = ["--raw", "--format=s16le", "--rate=8000", "--channels=1"]


def wait_until(condition, what="it"):
    deadline = time.monotonic() + PATIENCE / 2
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"waited in vain for {what() if callable(what) else what}"
        )
        time.sleep(0.05)
    return result


class Room:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self._takes, self._ear = deque(), None
        self.tones = 0
        (folder / ".asoundrc").write_text(ALSA)
        self.env = os.environ | {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "XDG_CONFIG_HOME": str(folder),
            "PULSE_SERVER": f"unix:{folder}/socket",
            "JACK_NO_START_SERVER": "1",
        }

    def start_server(self):
        modules = [f"module-native-protocol-unix socket={self._folder}/socket auth-anonymous=1"]
        for name in "microphone", "speaker":
            modules.append(f"module-null-sink sink_name={name} rate=8000 channels=1 norewinds=1")
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes"
        self.server = self._start("pulseaudio", *options.split(), *(f"--load={m}" for m in modules))
        wait_until(lambda: self._run("pactl", "info").stdout.count(b"microphone"), "PulseAudio")

    def loop_speaker_into_microphone(self, seconds):
        ends = "source=speaker.monitor", "sink=microphone", f"latency_msec={seconds * 1000:.0f}"
        self._run("pactl", "load-module", "module-loopback", *ends).check_returncode()

    def say(self, samples):
        """Handed over whole, so that a busy machine leaves no holes in it."""
        self._run("pacat", "-d", "microphone", "--latency-msec=500", *RAW, input=to_pcm16(samples))

    def key(self, keys):
        self.say(key_tones(keys, on=0.1, off=0.1))

    def speak_after_tones(self, takes):
        """Answer each start tone from now on with the next of these, as a `Caller` would."""
        if not self._ear or self._ear.poll() is not None:
            self._ear = self._start("parec", "-d", "speaker.monitor", "--latency-msec=50", *RAW)
            listener = threading.Thread(target=self._listen, args=[self._ear], daemon=True)
            listener.start()
            self._stack.callback(listener.join, PATIENCE)
            self._stack.callback(self._ear.kill)
        self._takes = deque(takes)

    def _listen(self, ear):
        tone, after, prompt = 0, 0, []
        while len(data := ear.stdout.read(2 * FRAME)) == 2 * FRAME:
            prompt.append(from_pcm16(data))
            if is_pitch(prompt[-1], START_HZ):
                tone, after = tone + 1, 0
            elif (after := after + 1) == 10:
                self.tones += tone >= 5
                if tone >= 5 and self._takes:
                    take, heard, prompt = self._takes.popleft(), np.concatenate(prompt), []
                    self.say(voices.audio(take(heard) if callable(take) else take).samples)
                tone = 0

    def _run(self, *command, **options):
        return subprocess.run(
            command, env=self.env, capture_output=True, timeout=PATIENCE, **options
        )

    def _start(self, *command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = self._stack.enter_context(subprocess.Popen(command, env=self.env, **pipes))
        self._stack.callback(process.kill)
        return process


@contextmanager
def pulse_room():
    need_module("pyaudio")
    for program in "pulseaudio", "pactl", "pacat", "parec":
        need_program(program)
    with ExitStack() as stack:
        # Not under tmp_path, which can be too long for the name of a socket.
        room = Room(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        room.start_server()
        yield room
