import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceline.dsp.audio import RATE
from voiceline.dsp.signalling.goertzel import BLOCK, FILTERS, fit_sine, goertzel, tune
from voiceline.dsp.signalling.tones import amplitude, tone


def filtered(samples, frequencies):
    blocks = np.empty((len(samples) // BLOCK, 2, FILTERS), np.float32)
    goertzel(samples, tune(frequencies), blocks)
    return blocks


@given(st.lists(st.floats(300, 3400), min_size=FILTERS, max_size=FILTERS), st.integers(0, 99))
def test_each_filter_gives_the_fourier_transform_of_each_block(frequencies, seed):
    samples = np.random.default_rng(seed).standard_normal(3 * BLOCK, np.float32)
    waves = np.exp(2j * np.pi / RATE * np.outer(BLOCK - np.arange(BLOCK), frequencies))
    blocks = filtered(samples, frequencies)
    expected = samples.reshape(-1, BLOCK) @ waves
    assert blocks[:, 0] + 1j * blocks[:, 1] == pytest.approx(expected, abs=1e-3)


@given(st.floats(400, 1700), st.floats(-25, 25))
def test_a_sine_near_a_filter_is_measured(hz, offset):
    sine = fit_sine(filtered(tone(hz + offset, 0.05, -10), [hz]), tune([hz], BLOCK), 0)
    assert sine.offset == pytest.approx(offset, abs=0.5)
    assert sine.power == pytest.approx(amplitude(-10) ** 2 / 2, rel=0.1)


def test_a_sine_that_starts_late_is_missing_from_the_first_block():
    samples = tone(1000, 0.05)
    samples[:BLOCK] = 0
    sine = fit_sine(filtered(samples, [1000]), tune([1000], BLOCK), 0)
    assert sine.first == 0
    assert sine.last == pytest.approx(sine.power / 0.9, rel=0.01)
