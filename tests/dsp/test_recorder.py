import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from scripts.rigs import voices
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from voiceline.dsp.audio import FRAME, RATE
from voiceline.dsp.signalling.dtmf import decode_keys
from voiceline.dsp.signalling.tones import START_HZ, START_TONE, key_tones, tone
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.recorder import Recorder
from voiceline.dsp.takes.take import Take


def record(call, size=FRAME, **settings):
    """The take, and the second at which it was given."""
    recorder = Recorder(**settings)
    for start in range(0, len(call), size):
        if (take := recorder.feed(call[start : start + size])) is not None:
            return take, (start + size) / RATE
    pytest.fail("the take never ended")


def seconds(samples):
    return len(samples) / RATE


def assert_holds_only(take, speech):
    assert flaw_of(Take(take)) is None
    assert seconds(speech) - 0.1 < seconds(take) < seconds(speech) + 0.8


@pytest.mark.parametrize("lead", [0, 0.5, 5.8])
@pytest.mark.parametrize("snr_db", [12, 35, 120])
def test_a_take_ends_a_second_after_the_caller_stops(lead, snr_db):
    take, when = record(over_line(lead, phrase(), 4, snr_db=snr_db))
    assert_holds_only(take, phrase())
    assert when == pytest.approx(lead + seconds(phrase()) + 1, abs=0.3)


def test_pauses_between_words_do_not_end_a_take():
    speech = joined(phrase(), 0.7, phrase(1), 0.7, phrase(2))
    assert_holds_only(record(over_line(1, speech, 3))[0], speech)


@pytest.mark.parametrize(
    "noise",
    [
        pytest.param(lambda: hiss(0.01, 0.5), id="a click"),
        pytest.param(lambda: hiss(0.35, 0.1), id="a cough"),
        pytest.param(lambda: phrase(1) / 20, id="the echo of a prompt"),
    ],
)
def test_a_noise_before_the_phrase_does_not_end_a_take(noise):
    assert_holds_only(record(over_line(0.3, noise(), 1.5, phrase(), 3))[0], phrase())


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
    take, when = record(call(), wait=5)
    assert flaw_of(Take(take)) == "silent"
    assert when == pytest.approx(5, abs=0.05)


def test_a_word_or_a_whisper_is_given_back_for_its_own_advice():
    assert flaw_of(Take(record(over_line(1, phrase()[:2800], 9))[0])) == "short"
    assert flaw_of(Take(record(over_line(1, phrase() / 40, 9, snr_db=50))[0])) == "quiet"


def test_a_caller_who_goes_on_is_stopped_at_the_limit():
    take, when = record(over_line(2, *[phrase(), 0.2] * 6), limit=5)
    assert 4.7 < seconds(take) <= 5
    assert when == pytest.approx(6.7, abs=0.15)


@pytest.mark.parametrize("echo_db", [0, -20])
def test_the_start_tone_and_keys_are_cut_out(echo_db):
    echo, key = START_TONE * 10 ** (echo_db / 20), key_tones("5")
    take, _ = record(over_line(echo, 0.1, phrase(), 0.1, key, phrase(1), 0.1, key, 3))
    assert_holds_only(take, joined(phrase(), 0.15, phrase(1)))
    assert decode_keys(take) == []
    start_tone = np.exp(2j * np.pi * START_HZ / RATE * np.arange(800))
    assert abs(take[:800] @ start_tone) < 0.1 * abs(echo[:800] @ start_tone)


def test_lost_packets_in_noise_do_not_hold_a_take_open():
    call = over_line(1, phrase(), 14, snr_db=18)
    call[np.arange(len(call)) % (RATE // 2) < 2 * FRAME] = 0
    assert record(call)[1] < seconds(phrase()) + 2.5


@settings(max_examples=20)
@given(st.integers(7, 100_000))
def test_the_size_of_the_chunks_makes_no_difference(size):
    call = over_line(START_TONE, 0.7, phrase(), 0.2, key_tones("1"), 3)
    assert np.array_equal(record(call, size)[0], record(call)[0])


def test_a_line_may_reuse_its_buffer():
    call, recorder, buffer = over_line(1, phrase(), 3), Recorder(), np.empty(FRAME, np.float32)
    for buffer[:] in call[: len(call) // FRAME * FRAME].reshape(-1, FRAME):
        if (take := recorder.feed(buffer)) is not None:
            break
    assert np.array_equal(take, record(call)[0])


def test_real_takes_are_recorded_whole_on_field_lines():
    for speaker in range(1, 31):
        speech = voices.real(speaker)[0]
        take, _ = record(over_field_line(joined(speech, 2), speaker))
        assert flaw_of(Take(take)) is None
        assert seconds(take) == pytest.approx(seconds(speech) + 0.3, abs=0.45)


def test_someone_talking_in_the_background_neither_starts_nor_prolongs_a_take():
    talk = joined(*voices.real(2), *voices.real(3))[: 12 * RATE] / 12
    speech = voices.real(1)[0]
    take, when = record(over_line(talk + joined(3, speech, 12)[: len(talk)]))
    assert seconds(take) == pytest.approx(seconds(speech) + 0.4, abs=0.4)
    assert when == pytest.approx(3 + seconds(speech) + 1, abs=0.4)


@given(st.lists(st.tuples(st.floats(0.05, 1.5), st.sampled_from([0, 0.01, 0.3])), min_size=1))
@example([(0.625, 0), (1, 0.01), (1, 0.01), (0.0625, 0), (1.5, 0.01)])
def test_a_take_always_ends_within_the_wait_and_the_limit(bursts):
    call = np.resize(joined(*(hiss(*burst) for burst in bursts[:8])), 7 * RATE)
    take, _ = record(call, size=800, wait=3, limit=4)
    assert seconds(take) <= 4
