"""Whole calls with prompted digits and PINs, over the loopback line."""

import asyncio
import io
import logging
from itertools import cycle

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scripts.rigs.voices import CLEAR_SPEAKER, Person, audio, by_ear, synthetic
from tests.helpers import ENROLMENT_DIGITS, dump, enrol_with_digits, phone
from voiceline import Customers, Verifier, decode_keys, read_audio, replay
from voiceline.dsp.audio import silence
from voiceline.dsp.signalling.tones import key_tones
from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Caller
from voiceline.hardware.simulation.loopback import Loopback
from voiceline.ivr.calls.service import Service
from voiceline.ivr.settings import changed
from voiceline.ivr.simulation.digits import prompted_digits
from voiceline.ivr.simulation.synthetic import digit_speaker
from voiceline.ivr.simulation.transcript import Transcript
from voiceline.ivr.verification.backend import DialogueBackend
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.store import recordings

PIN = "83914"
with_pins, without_pins = pytest.mark.settings(pin=True), pytest.mark.settings(pin=False)


@pytest.fixture
def digits():
    return digit_speaker("owner")


@pytest.fixture
def service(home, digits):
    """With the owner enrolled as 007, with digits, and with a PIN if the service uses them."""
    enrol_with_digits(home, "007", digits, pin=PIN if home.settings.pin else None)
    return Service(home)


def owner(take):
    return synthetic("owner")[take]


def said(verdict):
    return verdict.decision, verdict.reason


def other_digits(speaker):
    return lambda prompt: speaker.say(prompted_digits(prompt)[::-1])


def enrolment(home, id, digits):
    return f"*{id}#{Customers(home).new_code(id).digits}#1", *synthetic("owner")[:5], *[digits] * 6


@without_pins
def test_a_customer_enrols_digits_by_telephone_and_is_then_asked_for_them(home, digits):
    Customers(home).add("42")
    service = Service(home)
    assert phone(service, *enrolment(home, "42", digits)).decision == "enrolled"
    assert said(phone(service, "42#", owner(5), None)) == ("incomplete", "hung_up")
    verdict = phone(service, "42#", owner(6), digits)
    assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits"))
    assert Customers(home).show("42").failures == 0


@without_pins
def test_a_real_speaker_enrols_and_is_told_from_a_stranger_and_a_recording(home):
    service, code = Service(home), Customers(home).add("42").digits
    speaker, stranger = Person.real(CLEAR_SPEAKER), Person.real(2)
    assert phone(service, f"*42#{code}#1", *by_ear(speaker.say)).decision == "enrolled"
    callers = speaker.say, stranger.say, speaker.play_back
    verdicts = [phone(service, "42#", *by_ear(say)) for say in callers]
    assert [(*said(verdict), *verdict.factors) for verdict in verdicts] == [
        ("accept", "match", "phrase", "digits"),
        ("reject", "mismatch", "phrase", "digits"),
        ("reject", "wrong_digits", "phrase", "digits"),
    ]


@without_pins
def test_a_string_that_does_not_fit_an_enrolment_is_asked_for_again(home, digits):
    Customers(home).add("42")
    service, asked = Service(home), []
    service.watchers.append(lambda call: asked.append(call.dialogue.digits))
    *start, _, _, _ = enrolment(home, "42", digits)
    verdict = phone(service, *start, digit_speaker("stranger"), *[digits] * 3)
    assert verdict.decision == "enrolled"
    strings = list(filter(None, asked))[::2]  # each shows as it is said and as it is checked
    assert (len(strings), strings[-1]) == (7, strings[3])


@without_pins
def test_a_customer_without_digits_needs_a_code_to_add_them(verifier, home, digits):
    service = Service(home)
    assert phone(service, "007#", owner(5), digits, None).reason == "no_digits"
    assert not Customers(home).show("007").has_digits
    assert phone(service, *enrolment(home, "007", digits)).decision == "enrolled"
    assert Customers(home).show("007").has_digits


def test_fresh_recordings_of_the_owner_with_other_digits_are_refused(service, digits):
    taped = other_digits(digits)
    verdict = phone(service, "007#", owner(5), taped, owner(6), taped)
    assert said(verdict) == ("reject", "wrong_digits")


def test_a_recording_of_the_very_digits_that_come_up_is_refused(service, home):
    class Unlucky(Circumstances):
        def draw_digits(self):
            return ENROLMENT_DIGITS[0]

    service.backend = DialogueBackend(home, Unlucky())
    enrolled = digit_speaker("owner").say(ENROLMENT_DIGITS[0])
    assert said(phone(service, "007#", owner(5), enrolled, None)) == ("reject", "reused")


def test_neither_the_phrase_nor_the_digits_can_carry_the_other(service, digits):
    strange_phrases, strange_digits = synthetic("stranger"), digit_speaker("stranger")
    for phrases, speaker in ([owner(5), owner(6)], strange_digits), (strange_phrases, digits):
        verdict = phone(service, "007#", phrases[0], speaker, phrases[1], speaker)
        assert (verdict.decision, verdict.factors) == ("reject", ("phrase", "digits"))


def test_an_owner_who_slips_gets_in_on_the_second_try_with_new_digits(service, home, digits):
    asked = []
    service.watchers.append(lambda call: asked.append(call.dialogue.digits))
    verdict = phone(service, "007#", owner(5), other_digits(digits), owner(6), silence(1), digits)
    assert verdict.accepted
    assert len(set(asked) - {""}) == 3


def test_hanging_up_to_get_other_digits_counts_towards_the_lock_out(service, home):
    failures = []

    def watch(call):
        if call.dialogue.digits and not call.ended:
            failures.append(Customers(home).show("007").failures)

    service.watchers.append(watch)
    phone(service, "007#", owner(5), None)
    assert failures[0] == 1  # before they have heard the digits
    assert Customers(home).show("007").failures == 1


@pytest.mark.settings(challenge=False)
def test_with_the_challenge_off_a_customer_with_digits_needs_only_the_phrase(service):
    assert phone(service, "007#", owner(5)).factors == ("phrase",)


@pytest.mark.slow
@pytest.mark.parametrize("pin", [False, None, True])
@pytest.mark.parametrize("challenge", [False, True])
def test_everyone_who_is_not_accepted_hears_the_same_call(home, clock, digits, challenge, pin):
    class SameDigits(Circumstances):
        def draw_digits(self):
            return "38160"

    verifier, people = Verifier(home), Customers(home)
    for id in "101", "102":
        enrol_with_digits(home, id, digit_speaker("owner"), pin=PIN)
    verifier.enrol("103", [audio(owner(take)) for take in range(5)], pin=PIN)
    verifier.enrol("104", [audio(owner(take)) for take in range(5)])
    people.add("105")
    for _ in range(5):
        verifier.verify("102", audio(synthetic("stranger")[0]))
    home.settings = changed(home.settings, challenge=challenge, pin=pin)
    service = Service(home)
    service.backend = DialogueBackend(home, SameDigits())
    phrases = [*synthetic("stranger"), owner(0), owner(5), owner(6), (owner(7) * 30).clip(-1, 1)]
    strings = [digit_speaker("stranger").say("38160"), digits.say("06183"), silence(1)]

    def heard(id, takes, answers, keys):
        takes, answers = cycle(takes), cycle(answers)
        line, moves = Loopback(caller := Caller([], LineModel())), {"id": lambda: f"{id}#"}
        moves |= {"phrase": takes.__next__, "digits": answers.__next__, "pin": lambda: keys}

        def act(call):
            if (move := moves.get(call.dialogue.state)) and not call.dialogue.keyed:
                caller.add(move())

        service.watchers[:] = [act]
        return asyncio.run(service.answer(line)).accepted, line.sides[:, 1]

    @settings(max_examples=4, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(st.sampled_from(range(len(phrases))), min_size=2, max_size=3),
        st.lists(st.sampled_from(range(len(strings))), min_size=2, max_size=3),
        st.sampled_from([f"{PIN}#", "55021#"]),
    )
    def same(takes, answers, keys):
        script = [phrases[n] for n in takes], [strings[n] for n in answers], keys
        _, unknown = heard("109", *script)
        for id in "101", "102", "103", "104", "105":
            if id != "102":
                people.unlock(id)
            accepted, sound = heard(id, *script)
            assert accepted or np.array_equal(sound, unknown)

    same()


@with_pins
def test_a_pin_is_chosen_at_enrolment_and_a_trivial_or_mistyped_one_is_not(home, digits):
    Customers(home).add("42")
    service = Service(home)
    keys = "1234#", f"{PIN}#", "83915#", f"{PIN}#", f"{PIN}#"
    assert phone(service, *enrolment(home, "42", digits), *keys).decision == "enrolled"
    verdict = phone(service, "42#", owner(5), digits, f"{PIN}#")
    assert (verdict.accepted, verdict.factors) == (True, ("phrase", "digits", "pin"))


@with_pins
def test_the_right_voice_with_the_wrong_pin_is_a_failure_and_changes_no_template(
    service, home, digits
):
    before = dump(home)
    verdict = phone(service, "007#", owner(5), digits, "55021#", owner(6), digits, "55021#")
    assert said(verdict) == ("reject", "wrong_pin")
    assert Customers(home).show("007").failures == 1
    for table in "voiceprints", "digit_templates":
        assert dump(home)[table] == before[table]


@with_pins
def test_a_mistyped_pin_may_be_put_right_on_the_second_try(service, digits):
    assert phone(service, "007#", owner(5), digits, "55021#", owner(6), digits, f"{PIN}#").accepted


def test_once_pins_are_on_a_customer_without_one_needs_a_code(service, home, digits):
    home.settings = changed(home.settings, pin=True)
    assert said(phone(service, "007#", owner(5), digits, f"{PIN}#", None)) == ("reject", "no_pin")
    moves = *enrolment(home, "007", digit_speaker("owner")), f"{PIN}#", f"{PIN}#"
    assert phone(service, *moves).decision == "enrolled"
    assert phone(service, "007#", owner(6), digits, f"{PIN}#").accepted


@pytest.mark.settings(pin=True, record_calls=True)
def test_a_pin_reaches_no_recording_log_or_screen_even_if_keyed_early(
    service, home, digits, caplog, tmp_path
):
    def speak_and_key(prompt):
        return np.concatenate([digits(prompt), silence(0.2), key_tones(PIN, on=0.06)])

    caplog.set_level(logging.DEBUG, "voiceline")
    transcript, screens = Transcript(), []
    service.watchers += [transcript.watch, lambda call: screens.append(call.dialogue.shown)]
    assert phone(service, "007#", owner(5), speak_and_key, f"{PIN}#").accepted
    with home.store.reading() as tx:
        ((_, wav),) = recordings.each(tx)
    assert decode_keys(read_audio(io.BytesIO(wav)).at()) == []
    for kept in dump(home), Customers(home).export("007"), caplog.text, transcript.remarks:
        assert f"'{PIN}" not in repr(kept)
        assert f" {PIN}" not in repr(kept)
    assert "•" * len(PIN) in screens
    (tmp_path / "call.wav").write_bytes(wav)
    assert replay(home, tmp_path / "call.wav").factors == ("phrase", "digits")


@pytest.mark.settings(record_calls=True, adapt=False)
def test_a_kept_call_replays_with_the_digits_that_it_was_asked(service, home, digits, tmp_path):
    live = [
        phone(service, "007#", owner(5), other_digits(digits), None),
        phone(service, "007#", owner(6), silence(1), digits),
    ]
    with home.store.reading() as tx:
        kept = list(recordings.each(tx))
    for verdict, (_, wav) in zip(live, kept, strict=True):
        (tmp_path / "call.wav").write_bytes(wav)
        again = replay(home, tmp_path / "call.wav")
        assert (*said(again), again.factors) == (*said(verdict), ("phrase", "digits"))
        assert again.score == pytest.approx(verdict.score, abs=0.3)


@pytest.mark.parametrize("codec", ["mu-law", "gsm"])
def test_a_simulated_caller_hears_which_digits_are_asked_for(home, codec):
    rng, prompts = np.random.default_rng(0), home.prompts()
    for digits in ENROLMENT_DIGITS:
        prompt = prompts.say(["six_strings", "ask_digits", *(f"digit_{d}" for d in digits)])
        assert prompted_digits(LineModel(codec=codec).carry(prompt.samples, rng)) == digits
