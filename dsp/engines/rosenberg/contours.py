"""A take as contours of intensity and pitch, and the 13 ways in which two of them differ."""

from collections.abc import Sequence

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.speech import pitch
from voiceline.dsp.speech.dtw import Indices, Metric, Steps, align
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.takes.take import Take

Contours = Frames
"""Two rows of `POINTS`: relative intensity, then the logarithm of the pitch period."""

SEGMENTS, SEGMENT = 20, 8
POINTS = SEGMENTS * SEGMENT
BAND = 20  # points by which registration may leave the diagonal

NOISE_DB = -18  # of the peak
QUIET_DB = -12  # of the usual peak
USUAL_PEAK_DB = -30  # of full scale; that of a faint line, since an engine serves all lines
FEWEST_VOICED = 10  # frames
LOUDNESS = 0.25  # intensity is this power of the energy, which keeps consonants in sight

MEASUREMENTS = (
    *(f"{of} {kind}" for of in ("intensity", "pitch") for kind in ("mean", "slope", "curvature")),
    "intensity segment correlation",
    "pitch segment correlation",
    "intensity correlation",
    "pitch correlation",
    "pitch with intensity",
    "warp offset",
    "warp slope",
)

_TIME = np.arange(SEGMENT) - (SEGMENT - 1) / 2
_POLYNOMIALS = np.stack([_TIME**0, _TIME, _TIME**2 - np.mean(_TIME**2)])
_POLYNOMIALS /= (_POLYNOMIALS**2).sum(axis=1, keepdims=True)


def contours(samples: Samples) -> Contours:
    return contours_of(Take(samples))


def contours_of(take: Take) -> Contours:
    """Both contours, without pauses, at the standard length. A bad recording is refused."""
    samples, speech = take.samples, take.speech
    if not speech.stop:
        raise NoSpeechError("no speech to analyse")
    if speech.peak < USUAL_PEAK_DB + QUIET_DB:
        raise NoSpeechError("the speech is too quiet to analyse")
    if speech.floor > speech.peak + NOISE_DB:
        raise NoSpeechError("the background is too loud to analyse the speech")
    wave = pitch.low_band(samples[speech.span])
    periods, power = pitch.periods(wave), pitch.power(wave)
    if np.count_nonzero(periods) < FEWEST_VOICED:
        raise NoSpeechError("too little of the speech has a pitch")
    spoken = np.flatnonzero(speech.active) - speech.first + 1
    intensity, period = (
        _stretch(pitch.low_pass(contour, 16 / 100, 2)[spoken])
        for contour in (power**LOUDNESS, np.log(pitch.smooth_periods(periods)))
    )
    return np.array([intensity / intensity.max(), period], np.float32)


def register(reference: Contours, take: Contours) -> Indices:
    """For each point of the reference, that of the take whose intensity goes with it."""
    guide, other = reference[0, :, None], take[0, :, None]
    return align(guide, other, steps=Steps.SLOPE, metric=Metric.SQUARED, band=BAND).other


def average(takes: Sequence[Contours]) -> Contours:
    """Register the takes to the first and average them, then again to that average."""
    reference = takes[0]
    for _ in range(2):
        reference = np.mean([take[:, register(reference, take)] for take in takes], axis=0)
    return reference


def differences(reference: Contours, take: Contours) -> Frames:
    """A squared difference for each of `MEASUREMENTS` in each segment.

    A measurement of the whole contour repeats along its row. One less a correlation is the squared
    difference of the two curves once each is standardised.
    """
    path = register(reference, take)
    pair = np.stack([reference, take[:, path]]).astype(np.float64)
    cut = pair.reshape(2, 2, SEGMENTS, SEGMENT)
    shapes = _POLYNOMIALS @ (cut[0] - cut[1]).transpose(0, 2, 1)
    coupling, warp = _correlation(pair[:, 0], pair[:, 1]), path - np.arange(POINTS)
    whole = [
        *(1 - _correlation(*pair)),
        (coupling[0] - coupling[1]) ** 2,
        np.mean(warp**2),
        np.mean(np.diff(warp) ** 2),
    ]
    rows = (
        shapes.reshape(-1, SEGMENTS) ** 2,
        1 - _correlation(*cut),
        np.outer(whole, [1] * SEGMENTS),
    )
    return np.vstack(rows, dtype=np.float32)


def _stretch(contour: pitch.Contour) -> pitch.Contour:
    at = np.linspace(0, len(contour) - 1, POINTS)
    return np.asarray(np.interp(at, np.arange(len(contour)), contour))


def _correlation(one: pitch.Contour, other: pitch.Contour) -> pitch.Contour:
    """Along the last axis; 0 where either is flat."""
    one, other = (curve - curve.mean(axis=-1, keepdims=True) for curve in (one, other))
    sizes = np.vecdot(one, one) * np.vecdot(other, other)
    return np.asarray(np.vecdot(one, other) / np.sqrt(sizes + 1e-12))
