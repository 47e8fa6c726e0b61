from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs.keypad import (
    MOSTLY_DECODE,
    MUST_DECODE,
    MUST_IGNORE,
    SOUNDS,
    Keypad,
    codec,
    mistakes,
    noise,
    recordings,
)
from tests.needs import need, need_speech
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.dtmf import KeyDecoder, decode_keys
from voiceline.dsp.signalling.tones import END_TONE, KEYS, START_TONE, key_tones, tone

EACH_TWICE = "".join(key * 2 for key in KEYS) * 5
MS = RATE // 1000


def keys_in(*parts):
    return "".join(press.key for press in decode_keys(np.concatenate(parts)))


def need_sounds(name):
    need((SOUNDS / name).is_dir(), f"the Debian package that installs {SOUNDS / name}")
    return SOUNDS / name


@pytest.mark.parametrize("case", MUST_DECODE)
def test_every_press_within_the_limits_is_one_key(case):
    for keypad in MUST_DECODE[case]:
        assert keys_in(keypad.dial(EACH_TWICE)[0]) == EACH_TWICE, keypad


@pytest.mark.parametrize("case", MUST_IGNORE)
def test_tones_beyond_the_limits_are_no_key(case):
    for keypad in MUST_IGNORE[case]:
        assert keys_in(keypad.dial(EACH_TWICE)[0]) == "", keypad


@pytest.mark.parametrize("case", MOSTLY_DECODE)
@pytest.mark.slow
def test_on_the_worst_lines_under_one_key_in_a_hundred_is_lost_and_none_added(case):
    need_sounds("sounds/en_US_f_Allison")
    sent = EACH_TWICE * 10
    for keypad in MOSTLY_DECODE[case]:
        missed, added = mistakes(sent, keys_in(keypad.dial(sent)[0]))
        assert missed < len(sent) / 100
        assert added == 0


@pytest.mark.parametrize("on", [50, 500])
def test_short_and_long_keys_survive_a_mobile_codec(on):
    assert keys_in(Keypad(on=on, line=(codec("gsm"),)).dial(KEYS * 3)[0]) == KEYS * 3


@pytest.mark.parametrize("hole", [0, 10])
def test_a_held_key_does_not_repeat(hole):
    assert keys_in(Keypad(on=2000, hole=hole).dial("5")[0]) == "5"


def test_fast_repeats_do_not_merge():
    assert keys_in(key_tones("5555", on=0.04, off=0.04)) == "5555"


def test_a_siren_with_a_faint_overtone_is_no_key():
    assert keys_in(tone(770, 1, -6) + tone(1336, 1, -31)) == ""


def test_a_voice_with_harmonics_on_a_row_and_a_column_is_no_key():
    vowel = sum(tone(233 * n, 0.5, -16 if n in (3, 7) else -22) for n in range(1, 15))
    assert keys_in(silence(0.1), vowel) == ""


def test_a_burst_of_noise_does_not_split_a_press():
    held = key_tones("8", on=1)
    held[3000:5000] = noise(-3)(held[3000:5000], np.random.default_rng(0))
    assert keys_in(held) == "8"


def test_a_press_that_is_turned_down_or_echoed_is_still_one_key():
    press = key_tones("3", on=0.1, off=0)
    assert keys_in(press, *[press / 6] * 8) == "3"
    assert keys_in(press, silence(0.15), press / 6) == "3"
    assert keys_in(press, silence(0.5), press / 6) == "33"


@pytest.mark.parametrize("on", [0.08, 0.125, 0.2])
def test_a_repeated_key_that_gain_control_has_softened_is_no_echo(on):
    keys = key_tones("112", on=on)
    falling = 4 ** np.exp(-np.arange(len(keys)) / (0.03 * RATE))
    assert keys_in(silence(0.1), (keys * falling / 4).astype(np.float32)) == "112"


def test_keys_with_no_pause_between_them_are_told_apart():
    assert keys_in(key_tones(KEYS + "147*", on=0.06, off=0)) == KEYS + "147*"


def test_two_keys_at_once_are_neither():
    assert keys_in(key_tones("1") + key_tones("5")) == ""


@pytest.mark.parametrize("lead", range(0, 40, 7))
def test_a_key_at_the_very_start_or_end_counts(lead):
    short = key_tones("7", on=0.04, off=0)
    assert keys_in(short, silence(0.1 + lead / RATE), short) == "77"


@pytest.mark.parametrize("keypad", [Keypad(), Keypad(on=40, twist=-8), Keypad(line=(noise(6),))])
def test_a_press_is_dated_from_the_start_of_its_tone(keypad):
    samples, starts = keypad.dial(EACH_TWICE)
    assert [press.at for press in decode_keys(samples)] == pytest.approx(starts, abs=8 * MS)


def test_a_press_is_reported_while_the_key_is_still_down():
    decoder, held = KeyDecoder(), key_tones("9", on=1)
    assert [press.key for press in decoder.feed(held[: 2 * FRAME])] == ["9"]
    assert not decoder.feed(held[2 * FRAME :])


@given(st.lists(st.integers(0, 30_000), max_size=40), st.integers(0, 99))
def test_the_result_does_not_depend_on_how_the_audio_is_cut(cuts, seed):
    samples, _ = Keypad(line=(noise(2),)).dial(KEYS * 3, seed)  # so noisy that many are borderline
    decoder = KeyDecoder()
    presses = [press for piece in np.split(samples, sorted(cuts)) for press in decoder.feed(piece)]
    assert presses == decode_keys(samples) != []


def test_audio_may_come_a_sample_at_a_time():
    decoder, samples = KeyDecoder(), key_tones("1#")
    presses = [press for piece in samples[:, None] for press in decoder.feed(piece)]
    assert presses == decode_keys(samples) != []


@pytest.mark.parametrize("rubbish", [np.nan, np.inf, 1e30])
def test_the_decoder_recovers_from_samples_that_are_not_sound(rubbish):
    assert (
        keys_in(key_tones("1"), np.full(400, rubbish, np.float32), silence(0.1), key_tones("1"))
        == "11"
    )


def test_an_empty_recording_has_no_keys():
    assert decode_keys(silence(0)) == []


def test_noise_is_no_key():
    assert keys_in(np.random.default_rng(0).standard_normal(600 * RATE, np.float32) / 10) == ""


def assert_no_keys_in(folder):
    found = [keys_in(samples) for samples in recordings(folder)]
    assert found
    assert "".join(found) == ""


def test_our_own_beeps_and_prompts_are_no_key():
    assert keys_in(START_TONE, END_TONE, START_TONE + END_TONE[: len(START_TONE)]) == ""
    assert_no_keys_in(Path(__file__).parents[2] / "prompts" / "en")


@pytest.mark.parametrize("name", ["sounds", "moh"])
def test_hours_of_studio_speech_and_music_are_no_key(name):
    assert_no_keys_in(need_sounds(name))


@pytest.mark.parametrize("corpus", ["speech", "digits"])
@pytest.mark.slow
def test_real_callers_are_no_key(corpus):
    assert_no_keys_in(need_speech().with_name(corpus))
