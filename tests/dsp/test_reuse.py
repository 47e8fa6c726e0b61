import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs import voices
from tests.dsp.takes import hiss, joined, over_field_line, over_line, phrase
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.tones import END_TONE, START_TONE
from voiceline.dsp.takes.reuse import fingerprint, is_edited, is_reused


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


@pytest.mark.parametrize(
    "channel",
    [
        pytest.param(lambda take: take, id="as recorded"),
        pytest.param(lambda take: over_line(1, in_room(take), 1), id="in one room and one noise"),
        pytest.param(lambda take: joined(START_TONE, 0.3, take, 0.3, END_TONE), id="with beeps"),
    ],
)
def test_saying_the_phrase_again_is_not_reuse(channel):
    for speaker in range(1, 16, 2):
        prints = [fingerprint(channel(take)) for take in voices.real(speaker)]
        assert not any(is_reused(heard, prints[:n]) for n, heard in enumerate(prints))


def test_a_fingerprint_is_small_and_starts_with_its_format():
    heard = fingerprint(joined(*[phrase()] * 20))
    assert (len(heard), heard[0]) == (769, 1)
    assert is_reused(heard, [heard])
    assert not is_reused(heard, [b"\2" + heard[1:]])


@pytest.mark.parametrize("seconds", [0, 1 / RATE, 0.04, 3])
def test_silence_resembles_nothing(seconds):
    empty, spoken = fingerprint(silence(seconds)), fingerprint(phrase())
    assert not is_reused(empty, [empty, spoken])
    assert not is_reused(spoken, [empty])


@given(st.lists(st.binary() | st.just(b"\1" + bytes(768))))
def test_a_damaged_history_neither_matches_nor_hides_a_match(history):
    heard = fingerprint(phrase())
    assert not is_reused(heard, history)
    assert is_reused(heard, [*history, heard])


def test_halves_of_two_takes_are_caught():
    a, b, fresh = voices.real(1)[:3]
    earlier = [fingerprint(a), fingerprint(b)]
    assert is_edited(joined(a[: len(a) // 2], b[len(b) // 2 :]), earlier)
    assert not is_edited(fresh, earlier)
