import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceline.dsp.speech.spectra import power_spectra

NOISE = np.random.default_rng(0).standard_normal(2**14, np.float32)


@given(st.lists(st.integers(0, 9000), max_size=40), st.integers(1, 4), st.integers(6, 9))
def test_power_spectra_are_numpys(starts, sixteens, bits):
    window, points = np.hamming(16 * sixteens).astype(np.float32), 2**bits
    starts, bins = np.array(starts, np.intp), range(len(starts) % 3, points // 2 + 1)
    frames = NOISE[starts[:, None] + np.arange(len(window))] * window
    expected = abs(np.fft.rfft(frames, points)[:, bins]) ** 2 / points
    found = power_spectra(NOISE, starts, window, points, bins)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("start", [-1, len(NOISE) - 63])
def test_a_frame_outside_the_samples_is_refused(start):
    with pytest.raises(ValueError, match="outside"):
        power_spectra(NOISE, np.array([start]), np.ones(64, np.float32), 64, range(9))
