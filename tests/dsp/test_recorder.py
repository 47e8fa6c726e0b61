import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from scripts.rigs import voices
from scripts.rigs.listening import DIGITS, PHRASE, record
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from voiceline import Speaker
from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.signalling.tones import START_HZ, START_TONE, key_tones, tone
from voiceline.dsp.simulation.linemodel import room_response
from voiceline.dsp.takes.echo import echo_in, find_delay
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.recorder import LONGEST, WAIT, Recorder
from voiceline.dsp.takes.take import Take
from voiceline.prompts.catalogue import Prompts, shipped
from voiceline.prompts.language import prompt_names

ASK_PHRASE = joined(Prompts().say(["ask_phrase", "phrase"]).samples, START_TONE)
ASK_DIGITS = joined(
    Prompts().say(["ask_digits", *(f"digit_{d}" for d in "38160")]).samples, START_TONE
)


def seconds(samples):
    return len(samples) / RATE


def say(digits):
    return Speaker.synthetic("owner").say(digits)


def mixed(*sounds):
    length = max(map(len, sounds))
    return sum(np.pad(sound, (0, length - len(sound))) for sound in sounds).astype(np.float32)


def assert_holds_only(cut, speech):
    assert (flaw_of(Take(cut.samples)), cut.doubt) == (None, None)
    assert seconds(speech) - 0.1 < seconds(cut.samples) < seconds(speech) + 0.8


@pytest.mark.parametrize("lead", [0, 0.5, 5.8])
@pytest.mark.parametrize("snr_db", [12, 35, 120])
def test_a_take_ends_soon_after_the_whole_phrase(lead, snr_db):
    cut, when = record(over_line(lead, phrase(), 4, snr_db=snr_db))
    assert_holds_only(cut, phrase())
    assert when == pytest.approx(lead + seconds(phrase()) + 0.7, abs=0.25)


def test_a_phrase_that_begins_softly_is_not_taken_for_talk_in_the_room():
    speech = joined(phrase() / 4, phrase(1))
    assert_holds_only(record(over_line(4, speech, 4))[0], speech)


def test_five_digits_end_a_take_quickly_and_fewer_are_waited_for():
    assert record(over_line(1, say("38160"), 4), DIGITS)[1] < 1 + seconds(say("38160")) + 0.7
    for said in "3", "38", "381", "3816":
        speech = joined(say(said), 1.9, say("38160".removeprefix(said)))
        assert_holds_only(record(over_line(1, speech, 4), DIGITS)[0], speech)


def test_digits_that_are_started_over_stay_in_one_take():
    speech = joined(say("381"), 0.8, say("381"), 1.2, say("60"))
    assert_holds_only(record(over_line(1, speech, 4), DIGITS)[0], speech)


def test_a_caller_who_stops_short_is_doubted():
    assert record(over_line(1, say("38"), 7), DIGITS)[0].doubt == "too_few"


@pytest.mark.parametrize("noise", [hiss(0.01, 0.5), hiss(0.35, 0.1)], ids=["click", "cough"])
def test_a_noise_long_before_the_phrase_neither_ends_a_take_nor_is_in_it(noise):
    assert_holds_only(record(over_line(0.3, noise, 2.6, phrase(), 3))[0], phrase())


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda: joined(9), id="digital silence"),
        pytest.param(lambda: over_line(9, snr_db=15, noise_colour=0.9), id="steady noise"),
        pytest.param(lambda: joined(0.5, over_line(9, snr_db=20)), id="noise that starts late"),
        pytest.param(lambda: over_line(START_TONE, 1, key_tones("123#"), 9), id="tones"),
        pytest.param(lambda: over_line(*[tone(425, 0.4), 0.4] * 12), id="busy tone"),
    ],
)
def test_a_caller_who_says_nothing_is_given_up_on(call):
    cut, when = record(call())
    assert (flaw_of(Take(cut.samples)), cut.doubt) == ("silent", None)
    assert when == pytest.approx(WAIT / RATE, abs=0.05)


def test_a_word_or_a_whisper_is_given_back_for_its_own_advice():
    assert flaw_of(Take(record(over_line(1, phrase()[:2800], 9))[0].samples)) == "short"
    assert flaw_of(Take(record(over_line(1, phrase() / 40, 9, snr_db=50))[0].samples)) == "quiet"


def test_a_caller_who_goes_on_is_stopped_at_the_limit():
    cut, when = record(over_line(2, *[phrase(), 0.2] * 9))
    assert LONGEST - RATE // 2 < len(cut.samples) <= LONGEST
    assert when == pytest.approx(1.4 + LONGEST / RATE, abs=0.15)


@pytest.mark.parametrize("echo_db", [0, -20])
def test_the_start_tone_and_keys_are_cut_out(echo_db):
    echo, key = START_TONE * 10 ** (echo_db / 20), key_tones("5")
    cut, _ = record(over_line(echo, 0.1, phrase(), 0.1, key, phrase(1), 0.1, key, 3))
    assert_holds_only(cut, joined(phrase(), 0.15, phrase(1)))
    assert decode_keys(cut.samples) == []
    start_tone = np.exp(2j * np.pi * START_HZ / RATE * np.arange(800))
    assert abs(cut.samples[:800] @ start_tone) < 0.1 * abs(echo[:800] @ start_tone)


@pytest.mark.parametrize("early", [0.5, 1.8])
def test_a_phrase_that_begins_over_the_prompt_is_kept_whole(early):
    call = over_line(seconds(ASK_PHRASE) - early, phrase(), 4)
    assert_holds_only(record(call, PHRASE, ASK_PHRASE)[0], phrase())


def test_digits_read_from_a_screen_may_be_over_before_their_prompt():
    call, prompt = over_line(0.5, say("38160"), 9), joined(ASK_DIGITS, ASK_DIGITS)
    assert_holds_only(record(call, DIGITS, prompt)[0], say("38160"))


@pytest.mark.parametrize("gap", [0.7, 3])
def test_what_is_said_before_the_digits_have_been_heard_is_no_answer(gap):
    call = over_line(0.2, phrase(), gap, say("38160"), 3)
    assert_holds_only(record(call, DIGITS, ASK_DIGITS)[0], say("38160"))


@pytest.mark.parametrize("pause", [0.6, 1.8])
def test_a_digit_that_is_repeated_as_soon_as_it_is_heard_is_no_remark(pause):
    speech = joined(say("3"), pause, say("8160"))
    call = over_line(seconds(ASK_DIGITS) - 2, speech, 3)
    assert_holds_only(record(call, DIGITS, ASK_DIGITS)[0], speech)


def test_a_patient_listener_waits_for_the_rest_of_what_seemed_whole():
    speech = joined(say("33816"), 2, say("0"))
    call = over_line(1, speech, 3)
    assert record(call, DIGITS)[1] < 1 + seconds(speech)
    assert_holds_only(record(call, DIGITS._replace(is_patient=True))[0], speech)


@pytest.mark.parametrize("prompt", [ASK_PHRASE, ASK_DIGITS], ids=["phrase", "digits"])
@pytest.mark.parametrize(
    ("delay", "gain", "room"),
    [(0, 1, 0), (0.9, 0.2, 0), (2, 0.5, 0), (0.1, 1, 0.5), (0.6, 0.3, 0.8)],
)
def test_our_own_echo_is_never_an_answer(prompt, delay, gain, room):
    echo = fftconvolve(prompt, room_response(room, np.random.default_rng(0), 0)) if room else prompt
    call = over_line(mixed(joined(delay, gain * echo), joined(14)))
    cut, when = record(call, PHRASE if prompt is ASK_PHRASE else DIGITS, prompt)
    assert when == pytest.approx(seconds(prompt) + WAIT / RATE, abs=0.05)
    assert flaw_of(Take(cut.samples)) in ("silent", "short" if room else "silent")


def test_an_echo_under_the_answer_is_taken_out_of_it():
    speech, played = joined(seconds(ASK_PHRASE) - 0.9, phrase()), joined(ASK_PHRASE, 3)
    clean, heard = (over_line(mixed(speech, gain * played), codec="none") for gain in (0, 0.5))
    left = heard - echo_in(heard, played).samples - clean
    assert np.sum(left**2) < 0.03 * np.sum((heard - clean) ** 2)


@pytest.mark.parametrize("delay", [0, 1234, 9000])
def test_an_echo_is_found_through_reverberation_and_noise(delay):
    room = room_response(0.5, np.random.default_rng(delay), down_db=-3)
    heard = over_line(delay / RATE, 0.1 * fftconvolve(ASK_PHRASE, room), snr_db=25)
    assert find_delay(ASK_PHRASE, heard) == pytest.approx(delay, abs=3)


def test_a_caller_who_speaks_over_the_prompts_is_no_echo():
    takes = [voices.synthetic("owner")[0], voices.synthetic("stranger")[0], joined(1)]
    assert {find_delay(shipped(name), take) for name in prompt_names() for take in takes} == {None}


def test_lost_packets_in_noise_do_not_hold_a_take_open():
    call = over_line(1, phrase(), 14, snr_db=18)
    call[np.arange(len(call)) % (RATE // 2) < 2 * FRAME] = 0
    assert record(call)[1] < seconds(phrase()) + 2.5


@settings(max_examples=20)
@given(st.integers(7, 100_000))
def test_the_size_of_the_chunks_makes_no_difference(size):
    call = over_line(
        mixed(joined(0.3, ASK_PHRASE / 4), joined(2, phrase(), 0.2, key_tones("1"), 3))
    )
    cuts = (record(call, PHRASE, ASK_PHRASE, each)[0].samples for each in (size, FRAME))
    assert np.array_equal(*cuts)


SOUNDS = {"speech": phrase(), "keys": key_tones("12"), "silence": joined(9), "echo": ASK_PHRASE}
ACTS = st.sampled_from(["prompt", "deaf", "hush", "over", "key", "phrase", "digits", *SOUNDS])


@settings(max_examples=60)
@given(st.lists(st.tuples(ACTS, st.integers(1, 5 * RATE)), max_size=14))
def test_whatever_happens_at_whatever_sample_an_expected_take_comes(acts):
    recorder = Recorder()
    for act, length in [*acts, ("phrase", 0), ("over", 0)]:
        match act:
            case "prompt" | "deaf":
                recorder.note_prompt(ASK_PHRASE[:length], is_over=act == "deaf")
            case "phrase" | "digits":
                recorder.expect(PHRASE if act == "phrase" else DIGITS)
            case "key":
                recorder.note_key(recorder.now)
            case "hush" | "over":
                recorder.note_hush() if act == "hush" else recorder.note_prompt_over()
            case _:
                recorder.hear(SOUNDS[act][:length])
    assert recorder.hear(joined(7)) is not None


def test_a_line_may_reuse_its_buffer():
    call, recorder, buffer = over_line(1, phrase(), 3), Recorder(), np.empty(FRAME, np.float32)
    recorder.expect(PHRASE)
    recorder.note_prompt_over()
    for buffer[:] in call[: len(call) // FRAME * FRAME].reshape(-1, FRAME):
        if cut := recorder.hear(buffer):
            break
    assert np.array_equal(cut.samples, record(call)[0].samples)


def test_real_takes_are_recorded_whole_on_field_lines():
    for speaker in range(1, 31):
        speech = voices.real(speaker)[0]
        cut, _ = record(over_field_line(joined(speech, 3), speaker))
        assert flaw_of(Take(cut.samples)) is None
        assert seconds(cut.samples) == pytest.approx(seconds(speech) + 0.3, abs=0.45)


def test_someone_talking_in_the_background_neither_starts_nor_prolongs_a_take():
    talk, speech = joined(*voices.real(2), *voices.real(3)) / 6, voices.real(1)[0]
    cut, when = record(over_line(mixed(talk, joined(4.5, speech, 9))), PHRASE, ASK_PHRASE)
    assert seconds(cut.samples) == pytest.approx(seconds(speech) + 0.4, abs=0.4)
    assert when == pytest.approx(4.5 + seconds(speech) + 0.8, abs=0.4)


@given(st.lists(st.tuples(st.floats(0.05, 1.5), st.sampled_from([0, 0.01, 0.3])), min_size=1))
def test_a_take_always_ends_within_the_wait_and_the_limit(bursts):
    call = np.resize(joined(*(hiss(*burst) for burst in bursts[:8])), WAIT + LONGEST)
    assert len(record(call, size=800)[0].samples) <= LONGEST
