"""Whole calls to `voiceline serve`, from SIPp, baresip and a stand-in for Asterisk."""

import asyncio
import subprocess
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from scripts.rigs import voices
from scripts.rigs.asterisk import Telephone
from scripts.rigs.audiosocket import Asterisk
from scripts.rigs.network import PATIENCE, private_network
from scripts.rigs.server import serving
from scripts.rigs.sipp import (
    SERVICE,
    THEY_HANG_UP,
    Media,
    answered,
    expect,
    invite,
    play,
    sipp,
)
from tests.needs import need_module, need_program
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.tones import START_TONE, key_tones
from voiceline.ivr.admin.access import Access
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.dialogue.table import ASK_PHRASE
from voiceline.prompts.catalogue import Prompts, shipped

pytestmark = pytest.mark.realtime

OWNER, STRANGER = voices.synthetic("owner")[5:], voices.synthetic("stranger")
AUDIOSOCKET_PORT = 9092
LINES = "--sip", SERVICE, "--audiosocket", f"127.0.0.1:{AUDIOSOCKET_PORT}"


@pytest.fixture(autouse=True)
def network(verifier):
    need_module("baresip")
    with private_network():
        yield


def blind_side(take):
    """A caller who cannot listen keys over the greeting, and speaks well inside the time given."""
    prompt = len(Prompts().say(ASK_PHRASE).samples) + len(START_TONE)
    wait = silence(prompt / RATE + 3)
    parts = silence(2), key_tones("007#"), wait, voices.audio(take).samples, silence(30)
    return np.concatenate(parts)


def sipp_call(folder, take):
    media = Media("ULAW", dtx=True)
    capture = media.capture_keyed(folder / "call.pcap", blind_side(take))
    return sipp(folder, invite(media), answered(), play(capture), THEY_HANG_UP)


@contextmanager
def baresip_call(folder, take):
    """In A-law, with the keys as tones. What it hears goes to `*dec.wav`."""
    soundfile.write(folder / "side.wav", blind_side(take), RATE)
    (folder / "accounts").write_text("<sip:softphone@127.0.0.1>;regint=0;audio_codecs=PCMA\n")
    config = [
        "sip_listen 127.0.0.1:5080",
        "net_interface 127.0.0.1",
        "module_path /usr/lib/baresip/modules",
        f"audio_source aufile,{folder / 'side.wav'}",
        "audio_player aubridge,ear",
        "audio_alert aubridge,bell",
        f"snd_path {folder}",
        *(f"module {name}.so" for name in ("g711", "aufile", "aubridge", "sndfile")),
        *(f"module_app {name}.so" for name in ("account", "menu")),
    ]
    (folder / "config").write_text("\n".join(config) + "\n")
    command = [need_program("baresip"), "-f", folder, "-e", f"/dial sip:ivr@{SERVICE}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as phone:
        try:
            yield
        finally:
            phone.terminate()


def likeness(heard, prompt):
    """Of the prompt to the best place in what was heard: 1 if it is there whole."""
    return correlate(heard, prompt, "valid").max() / (prompt @ prompt)


@pytest.mark.settings(challenge=False)
def test_one_service_answers_a_mix_of_lines_at_once(home, tmp_path):
    owner, stranger = Asterisk("007#", OWNER[0]), Asterisk("007#", STRANGER[0], None)
    token = {"Authorization": f"Bearer {Access(home).add_token('pbx', 'verdicts')}"}

    async def call():
        dialling = (asterisk.dial(AUDIOSOCKET_PORT) for asterisk in (owner, stranger))
        await asyncio.gather(sipp_call(tmp_path, OWNER[1]), *dialling)

    def ask(asterisk):
        url = f"http://127.0.0.1:8427/api/calls/{asterisk.call_id}/decision"
        return httpx.get(url, headers=token, timeout=PATIENCE, trust_env=False).text

    with serving(*LINES, "--web", "127.0.0.1:8427") as server, baresip_call(tmp_path, OWNER[2]):
        asyncio.run(call())
        verdicts = [server.verdict() for _ in range(4)]
        answers = ask(owner), ask(stranger)

    by_sip = {
        v["caller_id"]: (v["customer"], v["decision"]) for v in verdicts if v["line"] == "sip"
    }
    assert by_sip == {"1": ("007", "accept"), "softphone": ("007", "accept")}
    assert answers == ("accept", "reject")
    heard, _ = soundfile.read(next(tmp_path.glob("*dec.wav")), dtype="float32")
    prompts = [shipped(name) for name in ("welcome", "ask_phrase", "accepted", "goodbye")]
    assert max(likeness(heard, prompt) for prompt in prompts) > 0.8


def test_a_real_speaker_enrols_with_digits_and_a_pin_and_is_told_from_a_recording(home, tmp_path):
    code, owner = Customers(home).add("1976").digits, voices.Person.real(voices.CLEAR_SPEAKER)

    def call(keys, moves):
        return Telephone(keys, *moves).dial(tmp_path, "ivr", SERVICE)

    async def calls():
        await call(f"*1976#{code}#1", voices.enrolling(owner.say))
        claims = map(voices.claiming, (owner.say, owner.play_back))
        await asyncio.gather(*(call("1976#", moves) for moves in claims))

    with serving("--sip", SERVICE) as server:
        asyncio.run(calls())
        enrolment, *claims = (server.verdict() for _ in range(3))

    assert enrolment["decision"] == "enrolled"
    assert sorted((v["decision"], v["reason"], v["factors"]) for v in claims) == [
        ("accept", "match", ["phrase", "digits", "pin"]),
        ("reject", "wrong_digits", ["phrase", "digits", "pin"]),
    ]


@pytest.mark.settings(challenge=False)
def test_a_full_service_is_busy_and_sigterm_lets_its_call_finish(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELINE_MAX_CALLS", "1")
    owner = Asterisk("007#", OWNER[0])

    async def call(server):
        first = asyncio.create_task(owner.dial(AUDIOSOCKET_PORT))
        await asyncio.wait_for(owner.answered.wait(), PATIENCE)
        await sipp(tmp_path, invite(Media()), expect(486))
        server.process.terminate()
        await first

    with serving(*LINES) as server:
        asyncio.run(call(server))
        verdict, status = server.verdict(), server.process.wait(PATIENCE)
        server.wait_for_log("turned away a call on sip")

    assert owner.ended
    assert (verdict["call"], verdict["decision"], status) == (owner.call_id, "accept", 0)
