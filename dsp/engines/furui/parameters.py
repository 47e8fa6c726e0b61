"""A take as functions of time: ten coefficients, their slopes and their curvatures (II-A, II-B)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceline.dsp.audio import RATE, Audio, Samples
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.frames import Frames, framed, slopes
from voiceline.dsp.speech.lpc import autocorrelate, cepstra, levinson
from voiceline.dsp.takes.take import Take

ORDER = 10
FFT_WINDOW = 256  # samples
FEWEST_FRAMES = 20


@dataclass(frozen=True)
class Analysis:
    """The choices that the paper's experiments vary before two takes are compared."""

    coefficients: Literal["lpc-cepstra", "log-area-ratios", "fft-cepstra"] = "lpc-cepstra"
    remove_mean: bool = True
    emphasis: float = 0.95

    floor: float = 0.003
    """White noise, as a share of the mean power. It hides a studio's detail, as a line would."""

    rate: Literal[6000, 6700] = 6700
    """The lower is for speech that ends at 2.6 kHz."""

    segment_ms: int = 90
    """The span of the polynomials: 0 for none, else an odd number of 10 ms frames from 30 ms."""

    prosody: bool = False
    """Whether pitch and intensity follow the other parameters, as two more (VI-J)."""

    def __post_init__(self) -> None:
        if self.segment_ms and (self.segment_ms < 30 or self.segment_ms % 20 != 10):
            raise ValueError(f"a segment of {self.segment_ms} ms is not one of 0, 30, 50, 70 ...")

    def parameters(self, samples: Samples) -> Frames:
        return self.parameters_of(Take(samples))

    def parameters_of(self, take: Take) -> Frames:
        """One row for each 10 ms of speech. Pauses, which the paper's sentences lack, are cut."""
        samples, speech = take.samples, take.speech
        if speech.active.sum() < FEWEST_FRAMES:
            raise NoSpeechError("too little speech to analyse")
        phrase, spoken = samples[speech.span], np.flatnonzero(speech.active) - speech.first
        static = self._coefficients(phrase)[spoken]
        columns = [static - static.mean(axis=0) if self.remove_mean else static]
        if reach := self.segment_ms // 20:
            columns += [slopes(static, reach), _curvatures(static, reach)]
        if self.prosody:
            columns.append(_prosody(phrase)[spoken + 1])  # a frame is centred on its second 10 ms
        return np.hstack(columns, dtype=np.float32)

    def _coefficients(self, phrase: Samples) -> Frames:
        step = self.rate // 100
        wave = np.pad(Audio(phrase, RATE).at(self.rate), (1, 2 * step))
        wave = wave[1:] - np.float32(self.emphasis) * wave[:-1]
        if self.coefficients == "fft-cepstra":
            spectra = abs(np.fft.rfft(_windowed(wave, FFT_WINDOW, step))) ** 2
            spectra += self.floor * spectra.mean() + 1e-12
            return np.ascontiguousarray(np.fft.irfft(np.log(spectra))[:, 1 : ORDER + 1])
        lags = autocorrelate(_windowed(wave, 3 * step, step), ORDER)
        lags[:, 0] += self.floor * lags[:, 0].mean()
        model = levinson(lags)
        if self.coefficients == "log-area-ratios":
            return np.arctanh(model.reflection)
        return cepstra(model.predictor, ORDER)


def _windowed(wave: Samples, width: int, step: int) -> Frames:
    return framed(wave, width, step) * np.hamming(width).astype(np.float32)


def _curvatures(frames: Frames, reach: int) -> Frames:
    """The coefficient of the second orthogonal polynomial (equations 2 and 3)."""
    squares = np.arange(-reach, reach + 1, dtype=np.float32) ** 2
    parabola = squares - squares.mean()
    held = np.pad(frames, ((reach, reach), (0, 0)), "edge")
    return np.asarray(
        sliding_window_view(held, len(parabola), 0) @ parabola / (parabola @ parabola)
    )


def _prosody(phrase: Samples) -> Frames:
    wave = pitch.low_band(phrase)
    period, power = pitch.smooth_periods(pitch.periods(wave)), pitch.power(wave)
    contours = np.log1p(period), np.sqrt(power / power.max())
    return np.column_stack(contours).astype(np.float32)
