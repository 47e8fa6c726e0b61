import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

from voiceline.dsp.signalling.tones import tone
from voiceline.dsp.speech.frames import framed, slopes
from voiceline.dsp.speech.lpc import autocorrelate, cepstra, levinson

seeds, orders = st.integers(0, 2**32 - 1), st.integers(1, 16)


def coloured_frames(seed):
    rng = np.random.default_rng(seed)
    noise = signal.lfilter([1], [1, rng.uniform(-0.8, 0.8)], rng.normal(size=600))
    return (framed(noise) * np.hamming(240)).astype(np.float32)


@given(seeds, orders)
def test_the_predictor_solves_the_normal_equations_as_scipy_does(seed, order):
    frames = coloured_frames(seed)
    found = levinson(autocorrelate(frames, order))
    for frame, predictor, reflection, error in zip(frames, *found, strict=True):
        lags = signal.correlate(frame, frame)[239 : 240 + order].astype(float)
        solutions = [linalg.solve_toeplitz(lags[:p], lags[1 : p + 1]) for p in range(1, order + 1)]
        np.testing.assert_allclose(predictor, solutions[-1], atol=1e-3)
        np.testing.assert_allclose(reflection, [a[-1] for a in solutions], atol=1e-3)
        np.testing.assert_allclose(error, lags[0] - solutions[-1] @ lags[1:], rtol=1e-3)


@given(seeds, orders, st.integers(1, 24))
def test_cepstra_are_the_transform_of_the_log_spectrum(seed, order, count):
    predictors = levinson(autocorrelate(coloured_frames(seed), order)).predictor
    for predictor, found in zip(predictors, cepstra(predictors, count), strict=True):
        spectrum = 1 / abs(np.fft.rfft(np.r_[1, -predictor], 4096)) ** 2
        np.testing.assert_allclose(found, np.fft.irfft(np.log(spectrum))[1 : count + 1], atol=1e-4)


def test_silence_and_a_pure_tone_give_stable_filters():
    frames = np.array([np.zeros(240), tone(1000, 0.03) * np.hanning(240)], np.float32)
    found = levinson(autocorrelate(frames, 14))
    assert (abs(found.reflection) < 1).all()
    assert (found.error > 0).all()


@given(seeds, st.integers(1, 5))
def test_slopes_are_those_of_a_fitted_line(seed, reach):
    frames = np.random.default_rng(seed).normal(size=(12, 3)).astype(np.float32)
    expected = signal.savgol_filter(frames, 2 * reach + 1, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(slopes(frames, reach), expected, atol=1e-5)
