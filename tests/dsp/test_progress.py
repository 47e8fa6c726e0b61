import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.rigs.keypad import LEVEL, SOUNDS, codec, noise, offset, recordings
from tests.needs import need, need_speech
from voiceline.dsp.audio import FRAME, RATE, silence
from voiceline.dsp.signalling.progress import ProgressTones
from voiceline.dsp.signalling.tones import END_TONE, KEYS, START_TONE, key_tones, tone

SIGNALS = {
    "North American busy": ((480, 620), 0.5, 0.5),
    "North American reorder": ((480, 620), 0.25, 0.25),
    "North American dial": ((350, 440), 5, 0),
    "European busy": ((425,), 0.5, 0.5),
    "European congestion": ((425,), 0.2, 0.2),
    "European dial": ((425,), 5, 0),
    "British busy": ((400,), 0.375, 0.375),
    "British dial": ((350, 450), 5, 0),
}


def signal(frequencies, on, off, level=LEVEL):
    burst = sum(tone(hz, on, level) for hz in frequencies)
    return np.resize(np.concatenate([burst, silence(off)]), 5 * RATE)


def seconds_until_gone(samples):
    tones = ProgressTones()
    ends = range(FRAME, len(samples) + 1, FRAME)
    return next((end / RATE for end in ends if tones.feed(samples[end - FRAME : end])), np.inf)


@pytest.mark.parametrize("name", SIGNALS)
def test_each_signal_is_heard_within_two_seconds_on_any_line(name):
    frequencies, on, off = SIGNALS[name]
    rng = np.random.default_rng(0)
    for line in noise(13), codec("mu-law"), codec("gsm"), offset(0.1):
        for tuning in 0.99, 1, 1.01:
            lead = rng.uniform(0, 0.1)
            samples = np.concatenate(
                [silence(lead), signal(np.multiply(frequencies, tuning), on, off)]
            )
            assert 1 < seconds_until_gone(line(samples, rng)) - lead < 2


def test_a_faint_signal_is_heard_straight_after_loud_sound():
    busy = signal(*SIGNALS["North American busy"], level=-36)
    assert 2 < seconds_until_gone(np.concatenate([key_tones("5", on=1, off=0), busy])) < 3


def test_once_gone_the_caller_stays_gone():
    tones = ProgressTones()
    assert tones.feed(tone(425, 2))
    assert tones.feed(silence(5))


@given(st.lists(st.integers(0, 2 * RATE), max_size=20), st.integers(RATE, 2 * RATE))
def test_the_result_does_not_depend_on_how_the_audio_is_cut(cuts, length):
    samples = signal(*SIGNALS["North American reorder"])[:length]
    tones = ProgressTones()
    results = [tones.feed(piece) for piece in np.split(samples, sorted(cuts))]
    assert results[-1] == ProgressTones().feed(samples)


def hummed(hz):
    """A held note with a singer's vibrato."""
    pitch = hz + 6 * np.sin(2 * np.pi * 5.5 * np.arange(5 * RATE) / RATE)
    return np.sin(2 * np.pi * np.cumsum(pitch) / RATE).astype(np.float32) / 5


OTHER_SOUNDS = {
    "silence": silence(5),
    "held keys": key_tones(KEYS, on=3),
    "our beeps": np.concatenate([START_TONE, silence(0.25)] * 10 + [END_TONE, silence(0.2)] * 10),
    "50 Hz hum": sum(tone(50 * n, 5, -20) for n in range(1, 14)),
    "60 Hz hum": sum(tone(60 * n, 5, -20) for n in range(1, 12, 2)),
    "ringing": signal((440, 480), 2, 4),
    "a tuning fork": tone(440, 5),
    "a call-waiting pip": np.concatenate([tone(425, 0.3), silence(3)] * 3),
    "a hummed note": hummed(425),
    "crosstalk": tone(425, 5, -55),
}


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_other_steady_sounds_are_not_a_hang_up(name):
    assert not ProgressTones().feed(OTHER_SOUNDS[name])


def test_music_is_not_a_hang_up():
    music = need(list(recordings(SOUNDS / "moh")), "the Debian package asterisk-moh-opsound-wav")
    assert not any(ProgressTones().feed(samples) for samples in music)


@pytest.mark.slow
def test_real_callers_are_not_a_hang_up():
    assert not ProgressTones().feed(np.concatenate(list(recordings(need_speech()))))
