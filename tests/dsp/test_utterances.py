import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs import voices
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from voiceline.dsp.audio import RATE
from voiceline.dsp.signalling.tones import END_TONE, START_TONE, key_tones, tone
from voiceline.dsp.takes.utterances import find_sounds, utterances

TONES = {
    "keys": key_tones("147*2580369#"),
    "brief keys": key_tones("159D", on=0.045, off=0.05),
    "a held key": key_tones("0", on=3),
    "our tones": joined(START_TONE, 0.3, END_TONE),
    "busy tone": joined(*[tone(480, 0.5) + tone(620, 0.5), 0.5] * 2),
    "ringing": tone(440, 2) + tone(480, 2),
    "a fax": tone(1100, 0.5),
    "special information": joined(tone(950, 0.33), tone(1400, 0.33), tone(1800, 0.33)),
}


def assert_found(call, *spoken):
    """Each phrase, given as its start in seconds and its samples, is found with a margin."""
    found = utterances(call)
    assert len(found) == len(spoken)
    for span, (start, speech) in zip(found, spoken, strict=True):
        assert start - 0.4 < span.start / RATE < start + 0.02
        assert -0.05 < (span.stop - len(speech)) / RATE - start < 0.4


@pytest.mark.parametrize("pause", [1.2, 5, 90])
@pytest.mark.parametrize("snr_db", [15, 120])
def test_phrases_are_found_whatever_the_pause(pause, snr_db):
    call = over_line(pause, phrase(), pause, phrase(1), snr_db=snr_db)
    assert_found(call, (pause, phrase()), (2 * pause + len(phrase()) / RATE, phrase(1)))


def test_a_pause_within_a_phrase_does_not_split_it():
    speech = joined(phrase(), 0.7, phrase(1))
    assert_found(over_line(1, speech, 1), (1, speech))


@pytest.mark.parametrize("name", TONES)
def test_tones_are_left_out_however_near(name):
    sound = TONES[name]
    call = over_line(1, sound, 0.15, phrase(), 0.15, sound, 1)
    start = 1.15 + len(sound) / RATE
    assert_found(call, (start, phrase()))
    assert not find_sounds(call[utterances(call)[0]]).tone.any()
    assert utterances(over_line(1, sound, 1)) == utterances(sound) == []


def test_a_beep_parts_a_prompt_from_its_answer():
    assert len(utterances(over_line(1, phrase(), 0.1, START_TONE, 0.2, phrase(1), 1))) == 2


def test_clicks_are_left_out():
    click = hiss(0.01, 0.5)
    assert_found(over_line(0.5, click, 0.49, phrase(), 0.6, click, 2, click, 1), (1, phrase()))


def test_a_soft_phrase_is_found_in_a_call_whose_noise_changes():
    call = joined(over_line(5, phrase(), 5, snr_db=15), over_line(5, phrase() / 10, 5, snr_db=45))
    assert_found(call, (5, phrase()), (15 + len(phrase()) / RATE, phrase()))


@given(st.lists(st.tuples(st.floats(0, 1.5), st.sampled_from([0, 0.001, 0.1, 1])), max_size=8))
def test_stretches_are_in_order_and_within_the_call(bursts):
    call = joined(0, *(hiss(*burst) for burst in bursts))
    edges = [0, *(edge for span in utterances(call) for edge in (span.start, span.stop)), len(call)]
    assert edges == sorted(edges)


def test_real_voices_high_and_low_are_not_taken_for_tones():
    takes = [take for speaker in range(1, 31) for take in voices.real(speaker, "arabic/b")[:3]]
    counts = [len(utterances(over_field_line(take, seed))) for seed, take in enumerate(takes)]
    assert np.array_equal(counts, np.ones(len(takes)))
