"""Whole calls by people who do not wait their turn."""

import numpy as np
import pytest

from scripts.rigs.voices import Person, real
from voiceline import (
    Audio,
    Customers,
    Early,
    Habits,
    HangUp,
    LineModel,
    Simulator,
    Speaker,
    TalkOver,
    decode_keys,
    read_audio,
    recent_alerts,
    replay,
)
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import write_audio
from voiceline.dsp.signalling.tones import END_TONE, key_tones
from voiceline.prompts.catalogue import Prompts

PIN = "80914#"


def joined(*parts):
    return np.concatenate([silence(part) if np.isscalar(part) else part for part in parts])


class Habit(Speaker):
    def __init__(self, voice, digits):
        self._voice, self._habit = voice, digits

    def say(self, digits=""):
        return self._habit(self._voice, digits) if digits else self._voice.say()


@pytest.fixture
def owner():
    return Person.synthetic("owner")


@pytest.fixture
def simulator(home, owner):
    with Simulator(home) as simulator:
        simulator.enrol("1976", owner, pin=PIN[:-1])
        yield simulator


def prompts_in(call):
    return [text for _, who, text in call.transcript if who == "service"]


def test_the_phrase_said_over_its_prompt_stops_the_prompt(simulator, owner):
    phrase = TalkOver(Audio(owner.say(), RATE), 0)
    call = simulator.call("1976#", phrase, owner, PIN, line=LineModel(snr_db=40))
    began = round(next(at for at, _, text in call.transcript if text.endswith("(tone)")) * RATE)
    length = len(Prompts().say(["ask_phrase", "phrase"]).samples)
    assert (bool(call), call.verdict.takes) == (True, 1)
    assert not call.sides[began + length - RATE // 10 : began + length + RATE // 10, 1].any()


def test_the_phrase_may_follow_the_id_with_no_hash_and_no_wait(simulator, owner):
    at_once = TalkOver(Audio(joined(key_tones("1976"), 0.3, owner.say()), RATE), 0.2)
    call = simulator.call(at_once, owner, PIN)
    assert (bool(call), call.verdict.takes) == (True, 1)


def test_no_sound_cuts_off_the_digits(simulator, owner):
    loud = TalkOver(Audio(3 * Person.synthetic("stranger").say(), RATE), 0.3)
    calls = [
        simulator.call("1976#", Audio(owner.afresh().say(), RATE), *more, seed=1, keep=False)
        for more in ([loud], [])
    ]
    began = round([at for at, _, text in calls[0].transcript if "(tone)" in text][1] * RATE)
    assert np.array_equal(*(call.sides[began : began + 3 * RATE, 1] for call in calls))


@pytest.mark.parametrize("gap", [0.1, 0.5])
def test_a_pin_keyed_ahead_counts_and_stays_out_of_every_take(simulator, owner, tmp_path, gap):
    hasty = Habit(owner, lambda voice, digits: joined(voice.say(digits), gap, key_tones(PIN)))
    call = simulator.call("1976#", hasty)
    assert call.verdict.factors == ("phrase", "digits", "pin")
    assert call
    call.save(tmp_path / "call.wav")
    heard = read_audio(tmp_path / "call.wav", channel=1).at()
    assert [decode_keys(samples) for samples in (heard, call.takes[1].samples)] == [[], []]
    assert replay(simulator.home, tmp_path / "call.wav").accepted


def test_the_pin_may_even_follow_the_id(simulator, owner):
    assert simulator.call(f"1976#{PIN}", owner).verdict.takes == 1


def test_keys_typed_ahead_never_cut_short_the_tone_that_hides_the_judging(simulator, owner):
    call = simulator.call(f"1976#{PIN}", owner)
    ends = [round(at * RATE) for at, _, text in call.transcript if text.startswith("(speaks")]
    assert np.array_equal(call.sides[ends[1] :, 1][: len(END_TONE)], END_TONE)


@pytest.mark.parametrize("stray", ["#", "5", "12"])
def test_stray_keys_among_the_digits_do_not_spoil_the_pin(simulator, owner, stray):
    def fumble(voice, digits):
        return joined(voice.say(digits[:2]), 0.1, key_tones(stray), voice.say(digits[2:]))

    assert simulator.call("1976#", Habit(owner, fumble), PIN).verdict.takes == 1


def test_one_who_keys_the_digits_is_told_and_gets_in_by_saying_them(simulator, owner):
    ways = iter([lambda digits: key_tones(f"{digits}#"), owner.say])
    call = simulator.call("1976#", Habit(owner, lambda _, digits: next(ways)(digits)), PIN)
    assert "Please say the digits" in prompts_in(call)[3]
    assert (bool(call), call.verdict.takes) == (True, 1)
    assert Customers(simulator.home).show("1976").failures == 0


def test_one_who_stops_short_is_told_and_loses_no_try(simulator, owner):
    lengths = iter([2, 5])
    call = simulator.call(
        "1976#", Habit(owner, lambda v, digits: v.say(digits[: next(lengths)])), PIN
    )
    assert "all five" in prompts_in(call)[3]
    assert (bool(call), call.verdict.takes) == (True, 1)


@pytest.mark.parametrize("pause", [3.5, 7])
def test_a_pause_in_the_id_splits_nothing(simulator, owner, pause):
    slowly = TalkOver(Audio(joined(key_tones("19"), pause, key_tones("76#")), RATE))
    assert simulator.call(slowly, owner, PIN).verdict.customer == "1976"


def test_a_pin_that_follows_an_unfinished_id_is_not_logged_as_part_of_it(simulator, owner):
    verdict = simulator.call("19", "8091#", owner).verdict
    assert (verdict.customer, verdict.reason) == (None, "unknown_customer")


@pytest.mark.parametrize("habit", [{"start_over": 2}, {"filler": 0.5, "pause_after": 4}])
def test_a_filler_or_false_start_does_not_make_a_pause_the_end(simulator, owner, habit):
    call = simulator.call("1976#", Habits(owner, pause=1.2, **habit), PIN, seed=1)
    assert (bool(call), call.verdict.takes) == (True, 1)


@pytest.mark.parametrize("lead", [1, 2])
def test_the_phrase_said_over_its_prompt_is_not_taken_for_echo(simulator, owner, lead):
    line = LineModel(echo_db=20, echo_ms=300)
    call = simulator.call("1976#", Early(owner, lead), PIN, line=line, seed=1)
    assert call
    assert len(call.takes) == 2


def test_a_caller_who_hangs_up_before_the_digits_is_not_accepted_in_a_replay(
    simulator, owner, tmp_path
):
    call = simulator.call("1976#", Audio(owner.say(), RATE), HangUp())
    call.save(tmp_path / "call.wav")
    assert replay(simulator.home, tmp_path / "call.wav").decision == "incomplete"


def test_a_pause_in_the_pin_splits_nothing(simulator, owner):
    def slowly(voice, digits):
        return joined(voice.say(digits), 0.5, key_tones(PIN[:4]), 4, key_tones(PIN[4:]))

    assert simulator.call("1976#", Habit(owner, slowly)).verdict.takes == 1


def test_our_own_echo_is_no_answer_and_raises_no_alert(simulator):
    for _ in range(2):
        call = simulator.call("1976#", line=LineModel(echo_db=6, echo_ms=900))
        assert call.verdict.reason == "silent"
    assert recent_alerts(simulator.home) == []


def test_loud_talk_nearby_is_named(simulator, owner, tmp_path):
    write_audio(talk := tmp_path / "talk.wav", np.concatenate(real(2)))
    call = simulator.call("1976#", owner, PIN, line=LineModel(background=talk, background_db=5))
    assert any("Someone else is talking" in text for text in prompts_in(call))
