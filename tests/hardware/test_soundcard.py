"""The sound-card line on a stand-in card. Its faults are ones that users of PyAudio report."""

import asyncio
import sys

import numpy as np
import pytest

from scripts.rigs import voices
from tests.hardware.fake_card import INPUT_OVERFLOW, FakeCard, until
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.tones import key_tones, tone
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.dsp.speech.endpoints import frame_levels
from voiceline.hardware.errors import LineError
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.soundcard import card as card_module
from voiceline.hardware.soundcard.line import SoundcardLine
from voiceline.hardware.soundcard.presence import Presence
from voiceline.hardware.soundcard.settings import SoundcardSettings
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.messages import Spoke
from voiceline.ivr.dialogue.table import State
from voiceline.prompts.catalogue import shipped

pytestmark = pytest.mark.settings(challenge=False)

PROGRESS_TONES = {
    "North American busy": ((480, 620), 0.5, 0.5),
    "reorder": ((480, 620), 0.25, 0.25),
    "North American dial": ((350, 440), 1, 0),
    "European busy": ((425,), 0.48, 0.48),
    "British busy": ((400,), 0.375, 0.375),
}


def progress_tone(name, seconds):
    pitches, on, off = PROGRESS_TONES[name]
    cycle = np.concatenate([sum(tone(hz, on, -20) for hz in pitches), silence(off)])
    return LineModel().carry(np.resize(cycle, seconds * RATE), np.random.default_rng(0))


class Rig:
    def __init__(self, home, monkeypatch):
        self.service, self.monkeypatch = Service(home), monkeypatch
        self.calls, self.takes = [], []
        self.service.watchers.append(self._watch)

    def run(self, story, card=None, *, watchdog=False):
        self.card = card or FakeCard()
        self.line = SoundcardLine(SoundcardSettings(device="usb"))
        self.monkeypatch.setitem(sys.modules, "pyaudio", self.card)
        if not watchdog:  # the stand-in's clock waits for the judging, which a card's does not
            self.monkeypatch.setattr(card_module, "IDLE_POLLS", 10_000)

        async def main():
            async with self.card.running(self.service, self.line):
                await story(self.card)

        asyncio.run(main())

    async def verdict(self):
        await until(lambda: self.calls and self.calls[-1].ended)
        return self.calls[-1].verdict

    async def owner_calls(self, card):
        card.caller = Caller(voices.synthetic("owner")[5:], LineModel())
        await card.sound(key_tones("007#"))
        assert (await self.verdict()).accepted

    def _watch(self, call):
        if call not in self.calls:
            self.calls.append(call)
        if isinstance(call.event, Spoke):
            self.takes.append(call.event.samples)


@pytest.fixture
def rig(verifier, monkeypatch):
    return Rig(verifier.home, monkeypatch)


def check(card, monkeypatch, **settings):
    monkeypatch.setitem(sys.modules, "pyaudio", card)
    return asyncio.run(SoundcardLine(SoundcardSettings(**settings)).check())


@pytest.mark.parametrize(("rate", "claimed"), [(44_100, 8000), (48_000, 48_000), (11_025, 11_025)])
def test_a_card_that_takes_only_one_rate_carries_a_call(rig, rate, claimed):
    rig.run(rig.owner_calls, FakeCard(rates=[rate], usual_rate=claimed))


def test_an_overflow_is_logged_and_the_call_goes_on(rig, caplog):
    async def story(card):
        card.flags = INPUT_OVERFLOW
        await rig.owner_calls(card)
        await until(lambda: "slipped" in caplog.text)
        assert card.opened == 1

    rig.run(story)


@pytest.mark.parametrize("side", ["input", "output"])
def test_a_dead_stream_ends_its_call_and_is_opened_again(rig, side):
    async def story(card):
        await card.sound(key_tones("0"))
        card.dead.add(side)
        assert (await rig.verdict()).reason == "line_lost"
        await until(lambda: card.opened == 2 and rig.line.status == "ready")
        await card.sound(key_tones("42"))
        await until(lambda: rig.calls[-1].dialogue.keyed == "42")

    rig.run(story, watchdog=True)


@pytest.mark.parametrize("offset", range(0, 400, 80))
def test_the_key_that_starts_a_call_counts_once(rig, offset):
    async def story(card):
        await card.sound(np.zeros(RATE + offset, np.float32), key_tones("1123#", 0.04, 0.05))
        await until(lambda: rig.calls and rig.calls[0].dialogue.state is State.PHRASE)
        assert rig.calls[0].dialogue.customer == "1123"

    rig.run(story)


def test_a_voice_starts_a_call_and_silence_ends_it_before_the_dialogue_would(rig):
    async def story(card):
        card.loop_back(0.1, gain=0.3)
        await card.sound(voices.audio(voices.synthetic("stranger")[0]).samples)
        assert (await rig.verdict()).reason == "hung_up"
        await card.run_for(5)
        assert len(rig.calls) == 1

    rig.run(story)


def test_the_faintest_usable_voice_is_not_taken_for_silence():
    take = voices.synthetic("owner")[0]
    faint = np.concatenate([silence(1), take * 10 ** ((-45 - frame_levels(take).max()) / 20)])
    presence = Presence()
    assert any(map(presence.hears_first_word, np.array_split(faint.astype(np.float32), 50)))


@pytest.mark.parametrize("name", PROGRESS_TONES)
def test_a_progress_tone_ends_a_call_and_starts_none(rig, name):
    async def story(card):
        await card.sound(silence(1), progress_tone(name, 5), silence(2))
        assert not rig.calls
        await card.sound(key_tones("007#"), progress_tone(name, 4))
        assert rig.line.connection is None
        await card.sound(progress_tone(name, 8), silence(2))
        assert (await rig.verdict()).reason == "hung_up"
        assert len(rig.calls) == 1

    rig.run(story)


def test_noise_and_clicks_start_no_call(rig):
    noise = np.random.default_rng(0).normal(0, 0.02, 10 * RATE).astype(np.float32)
    noise[RATE :: RATE // 2] = 0.9

    async def story(card):
        await card.sound(silence(1), noise)
        assert not rig.calls

    rig.run(story)


def test_the_tail_of_a_call_starts_no_other(rig):
    async def story(card):
        card.loop_back(0.8, gain=0.5)
        await card.sound(key_tones("1" * 90), shipped("welcome"), silence(3))
        assert [call.verdict.reason for call in rig.calls] == ["gave_up"]
        await rig.owner_calls(card)

    rig.run(story)


@pytest.mark.parametrize(("delay", "gain"), [(0, 1), (0.3, 0.1), (0.7, 1), (1.2, 0.5)])
def test_no_prompt_or_tone_is_in_a_take_however_late_the_echo(rig, delay, gain):
    async def story(card):
        card.loop_back(delay, gain)
        await card.sound(key_tones("007#"))
        await until(lambda: rig.takes)

    rig.run(story, FakeCard(rates=[48_000]))
    assert np.abs(rig.takes[0]).max() < 0.001


def test_an_owner_is_accepted_over_a_late_echo(rig):
    card = FakeCard()
    card.loop_back(0.6, gain=0.5)
    rig.run(rig.owner_calls, card)
    assert len(rig.takes) == 1


@pytest.mark.parametrize(
    ("card", "device", "message"),
    [
        (None, "usb", r"PyAudio is missing: .* pip install \"\.\[soundcard\]\""),
        (FakeCard(names=[]), "default", "no sound device with an input"),
        (FakeCard(), "hdmi", r"'hdmi' matches no input .*choose from 'USB Audio \(hw:1,0\)'"),
        (FakeCard(names=["USB 1", "USB 2"]), "usb", "more than one input.*'USB 1', 'USB 2'"),
        (FakeCard(rates=[]), "usb", "refuses input at 8000, 48000"),
        (FakeCard(), "usb", "opens, but no audio flows"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused_with_the_cause(monkeypatch, card, device, message):
    monkeypatch.setattr(card_module, "POLL", 0.01)
    with pytest.raises(LineError, match=f"^soundcard {device}: .*{message}"):
        check(card, monkeypatch, device=device)
    assert not (card and card.streams)
