import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs import conditions, voices
from scripts.rigs.edits import EDITS, after_hiss
from scripts.rigs.needs import need_program, need_speech
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import read_audio
from voiceline.dsp.signalling.tones import END_TONE, START_TONE, key_tones
from voiceline.dsp.takes.reuse import Heard, fingerprint, is_edited, is_reused
from voiceline.dsp.takes.reuse.bits import ones
from voiceline.dsp.takes.take import Take

SPEAKERS = range(1, 20, 2)

FIRST_FORMAT = Path(__file__).with_name("owner-1.fingerprint").read_bytes()
"""What release 0.1.0 stored of the first synthetic take."""


def is_flagged(take, earlier):
    return is_reused(fingerprint(take), earlier) or is_edited(take, earlier)


@cache
def history(speaker, line):
    return [fingerprint(line(take, 100 + n)) for n, take in enumerate(voices.real(speaker))]


def good(take, seed):
    return voices.audio(take, seed).samples


def field(take, seed):
    rng = np.random.default_rng(seed)
    return conditions.field(rng).carry(take, rng)


def with_hum(samples):
    turns = np.outer(np.arange(len(samples)), [50, 450, 1000]) / RATE
    return samples + 0.005 * np.sin(2 * np.pi * turns).sum(axis=1, dtype=np.float32)


def in_room(take):
    response = hiss(0.3, 0.04) * np.logspace(0, -3, int(0.3 * RATE), dtype=np.float32)
    response[0] = 1
    return np.convolve(take, response)


@pytest.mark.parametrize(
    "play",
    [
        pytest.param(lambda take: take, id="as it was"),
        pytest.param(lambda take: -take / 2, id="softer and inverted"),
        pytest.param(lambda take: joined(7.0031, take), id="later"),
        pytest.param(lambda take: take[len(take) // 6 :], id="with its start cut off"),
        pytest.param(in_room, id="in a room"),
        pytest.param(lambda take: soxr.resample(take, RATE, RATE * 1.001), id="slow"),
        pytest.param(lambda take: soxr.resample(take, RATE, RATE * 0.992), id="fast"),
    ],
)
def test_a_recording_is_caught_over_another_line(play):
    takes = [voices.real(speaker)[0] for speaker in range(1, 30, 2)]
    earlier = [fingerprint(over_field_line(take, n)) for n, take in enumerate(takes)]
    played = [fingerprint(over_field_line(play(take), 100 + n)) for n, take in enumerate(takes)]
    assert sum(is_reused(heard, earlier) for heard in played) >= len(takes) - 1


def test_an_enrolment_file_at_another_tempo_is_caught(tmp_path):
    files = sorted(need_speech().glob("phrases/arabic/a/s01-*"))
    subprocess.run([need_program("sox"), files[0], tmp_path / "t.wav", "tempo", "1.05"], check=True)
    enrolled = [fingerprint(read_audio(file).at()) for file in files[:5]]
    assert is_edited(read_audio(tmp_path / "t.wav").at(), enrolled)
    assert not is_edited(read_audio(files[5]).at(), enrolled)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_recording_is_caught(edit):
    need_program("sox"), need_program("ffmpeg")
    rng = np.random.default_rng(0)
    edited = {speaker: edit(*voices.real(speaker)[:2], rng) for speaker in SPEAKERS}
    assert sum(is_edited(good(take, n), history(n, good)) for n, take in edited.items()) >= 9


def test_most_edited_recordings_are_caught_across_field_lines():
    need_program("sox")
    rng, names = np.random.default_rng(0), ["sox tempo", "sox speed", "sox pitch", "two gaps"]
    caught = [
        is_edited(field(EDITS[name](*voices.real(n)[:2], rng), n), history(n, field))
        for name in names
        for n in SPEAKERS
    ]
    assert np.mean(caught) >= 0.75


def test_one_word_of_an_earlier_take_is_found_in_a_full_history():
    others = [heard for speaker in SPEAKERS[1:] for heard in history(speaker, good)]
    old, fresh = voices.real(1)[0], voices.real(1, "arabic/b")[0]
    earlier = [*others, history(1, good)[0], *others[:54]]
    assert is_edited(good(joined(fresh, old[: RATE // 2], fresh), 0), earlier)
    assert not is_edited(good(joined(fresh, fresh), 0), earlier)


@pytest.mark.parametrize(
    "channel",
    [
        pytest.param(lambda take: take, id="as recorded"),
        pytest.param(lambda take: over_line(1, in_room(take), 1), id="in one room"),
        pytest.param(lambda take: over_line(1, take, 1, snr_db=15), id="in the very same noise"),
        pytest.param(lambda take: with_hum(joined(1, take, 1)), id="with hum"),
        pytest.param(lambda take: joined(2, over_line(0.5, take, 0.5), 2), id="in digital silence"),
        pytest.param(lambda take: joined(START_TONE, 0.3, take, 0.3, END_TONE), id="with beeps"),
        pytest.param(lambda take: joined(key_tones("1234#"), take), id="after keys"),
    ],
)
def test_saying_the_phrase_again_is_not_reuse(channel):
    for speaker in SPEAKERS:
        takes = [channel(take) for take in voices.real(speaker)]
        prints = [fingerprint(take) for take in takes]
        assert not any(is_flagged(take, prints[:n]) for n, take in enumerate(takes))


def test_the_synthetic_takes_are_not_reuse_of_each_other():
    takes = [*voices.synthetic("owner"), *voices.synthetic("stranger")]
    prints = [fingerprint(take) for take in takes]
    assert not any(is_flagged(take, prints[:n] + prints[n + 1 :]) for n, take in enumerate(takes))


def test_a_very_quiet_take_is_caught_when_it_is_turned_up():
    earlier = [fingerprint(phrase() / 10_000)]
    assert is_reused(fingerprint(phrase()), earlier)
    assert is_edited(phrase(), earlier)


def test_a_fingerprint_of_format_1_catches_a_copy():
    assert is_reused(fingerprint(over_field_line(phrase(), 0)), [FIRST_FORMAT])
    assert not is_flagged(phrase(1), [FIRST_FORMAT])


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda take: soxr.resample(take, RATE * 1.03, RATE), id="fast"),
        pytest.param(lambda take: soxr.resample(take, RATE * 0.9, RATE), id="slow"),
        pytest.param(lambda take: after_hiss(take, None, np.random.default_rng(0)), id="hiss"),
    ],
)
def test_a_fingerprint_of_format_1_catches_some_edits(edit):
    assert is_edited(over_field_line(edit(phrase()), 0), [FIRST_FORMAT])


def test_a_fingerprint_is_small_however_long_the_take():
    take = np.resize(phrase(), 90 * RATE)
    heard = fingerprint(take)
    assert len(fingerprint(phrase())) < len(heard) <= 2817
    assert is_edited(take, [heard])


def test_an_unknown_format_resembles_nothing():
    assert not is_flagged(phrase(), [b"\3" + fingerprint(phrase())[1:]])


@pytest.mark.parametrize(
    "take",
    [*map(silence, [0, 1 / RATE, 0.04, 3]), hiss(3), with_hum(silence(3))],
    ids=["empty", "one sample", "one frame", "silence", "hiss", "hum"],
)
def test_a_take_without_speech_resembles_nothing(take):
    empty = fingerprint(take)
    assert not is_flagged(take, [empty, fingerprint(phrase()), FIRST_FORMAT])
    assert not is_flagged(phrase(), [empty])


@given(st.integers(0, RATE // 2), st.integers(0, 400))
def test_a_scrap_of_any_length_is_no_match_for_another_take(length, wait):
    scrap = np.pad(phrase()[:length], wait)
    assert not is_flagged(scrap, [fingerprint(phrase(1))])
    assert not is_flagged(phrase(1), [fingerprint(scrap)])


DAMAGED = st.binary() | st.builds(
    lambda head, fill, size: head + fill * size,
    st.sampled_from([b"\1", b"\2"]),
    st.sampled_from([b"\0", b"\xff"]),
    st.sampled_from([767, 768, 769, 776, 2816, 2824]),
)


@given(st.lists(DAMAGED))
def test_a_damaged_history_neither_matches_nor_hides_a_match(damaged):
    heard = fingerprint(phrase())
    assert not is_flagged(phrase(), damaged)
    assert is_reused(heard, [*damaged, heard])
    assert is_edited(phrase(), [*damaged, heard])


@pytest.mark.parametrize("word", [0, 1, 2**63, 2**64 - 1, 0x0123456789ABCDEF])
def test_the_ones_in_a_word_are_counted(word):
    assert ones(np.uint64(word)) == word.bit_count()


def test_a_take_knows_its_own_fingerprint_despite_rounding_but_not_a_copys():
    take = over_line(phrase())
    heard = Heard(Take(take))
    rounded = heard.fingerprint[:-1] + bytes([heard.fingerprint[-1] ^ 1])
    assert heard.is_source_of(rounded)
    assert not heard.is_source_of(fingerprint(over_field_line(take, 1)))
