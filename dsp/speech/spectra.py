"""Power spectra of chosen frames."""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames

Places = NDArray[np.intp]

_BATCH = 64  # frames, which stay in the processor's cache


def power_spectra(
    samples: Samples, starts: Places, window: Samples, points: int, bins: range
) -> Frames:
    """`abs(rfft(frame * window, points)) ** 2 / points`, with a row for each frame."""
    if len(window) > points or not 0 <= bins.start < bins.stop <= points // 2 + 1:
        raise ValueError("the window and the bins must fit the transform")
    power = np.empty((len(starts), len(bins)), np.float32)
    for t in range(0, len(starts), _BATCH):
        frames = _windowed(samples, starts[t : t + _BATCH], window, points)
        # With the default norm, or if it must pad the frames itself, numpy is slower.
        _square(np.fft.rfft(frames, norm="ortho"), bins.start, power[t:])
    return power


@kernel
def _windowed(samples: Samples, starts: Places, window: Samples, points: int) -> Frames:
    frames = np.zeros((len(starts), points), np.float32)
    for t, start in enumerate(starts):
        if not 0 <= start <= len(samples) - len(window):
            raise ValueError("a frame lies outside the samples")
        frame = samples[start:]
        for n in range(len(window)):
            frames[t, n] = frame[n] * window[n]
    return frames


@kernel
def _square(spectra: NDArray[np.complexfloating], first: int, power: Frames) -> None:
    for t in range(len(spectra)):
        bins = spectra[t, first:]
        for k in range(power.shape[1]):
            power[t, k] = bins[k].real ** 2 + bins[k].imag ** 2
