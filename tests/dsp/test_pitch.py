import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from tests.needs import need_module, need_speech
from voiceline.dsp.audio import RATE, silence
from voiceline.dsp.files import read_audio
from voiceline.dsp.speech import pitch


def vowel(hz, lowest=0):
    """A second of the harmonics above `lowest` Hz, under a formant at 500 Hz."""
    harmonics = np.arange(hz, 3000, hz)
    harmonics = harmonics[harmonics > lowest]
    response = 1 / (500**2 - harmonics**2 + 100j * harmonics)
    wave = (response @ np.exp(2j * np.pi * np.outer(harmonics, np.arange(RATE) / RATE))).real
    return (0.3 * wave / abs(wave).max()).astype(np.float32)


def periods_of(samples):
    return pitch.periods(pitch.low_band(samples))


@pytest.mark.parametrize("lowest", [0, 300])
@pytest.mark.parametrize("hz", [80, 110, 150, 220, 290])
def test_a_vowels_period_is_found_with_or_without_its_fundamental(hz, lowest):
    assert periods_of(vowel(hz, lowest))[10:90] == pytest.approx(1000 / hz, rel=0.03)


def test_noise_and_silence_have_next_to_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * RATE).astype(np.float32)
    assert np.mean(periods_of(noise) > 0) < 0.2
    assert not periods_of(silence(1)).any()


def test_the_low_pass_has_a_butterworth_filters_gain():
    impulse = np.eye(1, 4096, 2048)[0]
    gain = abs(np.fft.rfft(pitch.low_pass(impulse, 0.09, 8)))
    _, expected = signal.freqs(*signal.butter(8, 0.09, analog=True), np.fft.rfftfreq(4096))
    assert gain == pytest.approx(abs(expected), abs=1e-4)


def test_smoothing_bridges_gaps_and_drops_doubled_periods():
    raw = np.r_[0, 0, [8.0] * 20, [16] * 4, [8] * 20, 0, 0, 0, [10] * 30, 0]
    assert pitch.smooth_periods(raw) == pytest.approx([8] * 46 + [8.5, 9, 9.5] + [10] * 31)


@given(st.lists(st.just(0.0) | st.floats(2, 17), min_size=1, max_size=80))
def test_a_smoothed_contour_stays_within_the_voiced_values(raw):
    voiced = [period for period in raw if period] or [0]
    smooth = pitch.smooth_periods(np.array(raw))
    assert len(smooth) == len(raw)
    assert min(voiced) <= smooth.min() <= smooth.max() <= max(voiced)


@pytest.mark.parametrize(
    ("pattern", "every", "most_gross"), [("calls/*", 3, 0.04), ("phrases/*/*/*", 25, 0.09)]
)
def test_pitch_agrees_with_praat_on_real_speech(pattern, every, most_gross):
    praat = need_module("parselmouth")
    pairs = []
    for path in sorted(need_speech().glob(pattern))[::every]:
        samples = read_audio(path).at()
        ours = pitch.smooth_periods(periods_of(samples))
        track = praat.Sound(samples.astype(float), RATE).to_pitch(0.01, 60, 500)
        pairs += [(ms, track.get_value_at_time((n + 0.5) / 100)) for n, ms in enumerate(ours)]
    errors = np.array([abs(ms * hz / 1000 - 1) for ms, hz in pairs if not np.isnan(hz)])
    median, gross = np.median(errors), np.mean(errors > 0.2)
    print(f"{pattern}: {len(errors)} frames, median error {median:.1%}, gross errors {gross:.1%}")
    assert median < 0.015
    assert gross < most_gross
