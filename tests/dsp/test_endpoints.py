import numpy as np
import pytest

from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.speech.endpoints import find_speech

WORDS = np.concatenate([tone(500, 0.5, -15), silence(0.2), tone(900, 0.8, -25)])


def recording(wait):
    samples = np.concatenate([silence(wait), WORDS, silence(1.5)])
    return samples + np.random.default_rng(0).normal(0, 0.002, len(samples)).astype(np.float32)


def seconds(samples):
    span = find_speech(samples).span
    return pytest.approx((span.start / RATE, span.stop / RATE), abs=0.035)


@pytest.mark.parametrize("wait", [0, 0.5, 30])
def test_the_speech_is_found_after_any_wait(wait):
    assert seconds(recording(wait)) == (wait, wait + 1.5)


def test_the_floor_and_the_peak_are_measured_and_pauses_are_not_speech():
    speech = find_speech(recording(1))
    assert (speech.floor, speech.peak) == pytest.approx((-54.5, -21.2), abs=1)
    assert speech.active.sum() == pytest.approx(134, abs=3)


def test_clicks_a_cough_an_offset_and_digital_silence_do_not_move_the_ends():
    samples = recording(3) + 0.05
    samples[[2 * RATE + 6000, 5 * RATE]] = 1
    samples[RATE : RATE + 800] += tone(700, 0.1)
    assert seconds(np.concatenate([silence(2), samples])) == (5, 6.5)


@pytest.mark.parametrize(
    "samples",
    [silence(0), silence(0.001), silence(2), tone(50, 2), tone(1000, 2), recording(2)[:RATE]],
)
def test_silence_noise_and_steady_tones_hold_no_speech(samples):
    speech = find_speech(samples)
    assert not speech.active.any()
    assert not len(samples[speech.span])
