"""From a take to its features: the frames of a phrase, with the noise and the handset taken out.

Features are bytes. Every column is on a scale where averaging makes sense, so a
template holds the mean of its takes in the same form.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.errors import NoSpeechError
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.endpoints import SILENCE_DB, gate_openings, speech_in
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames, highest, product
from voiceline.dsp.speech.spectra import power_spectra
from voiceline.dsp.takes.take import Take

Rows = NDArray[np.uint8]
"""One for each 20 ms of speech, with these columns:"""

BANDS = 32
"""First, the fourth root of the power in each band, relative to the take's long-term spectrum."""

PITCHES = 32
"""Then how well the harmonics fit each pitch, from 65 to 450 Hz."""

LOUDNESS = BANDS + PITCHES

SPREAD = LOUDNESS + 1
"""How much a template's takes differ at this frame; 0 in a take."""

COLUMNS = SPREAD + 1

UNIT = 64
"""The byte that stands for 1."""

SHORTEST, LONGEST = 5, 750
"""Frames. Speech after the first 15 s is left out."""

SWALLOWED = 15
"""The most frames of a word that a gate may take: it waits for a loud sound, and then is late."""

_WIDTH, _STRIDE = 320, 2  # 40 ms of samples, at every second frame of the endpoint detector
_WINDOW = np.hamming(_WIDTH).astype(np.float32)
_LOWEST_BIN, _BINS, _HARMONIC_BINS = 10, 128, 64  # from 250 Hz to 3450 Hz, and to 1850 Hz
_HZ = np.fft.rfftfreq(_WIDTH, 1 / RATE)[_LOWEST_BIN : _LOWEST_BIN + _BINS]
_COMBS_A_PITCH = 3
_NOISE_FRAMES = 24

FRAME_SECONDS = _STRIDE * HOP / RATE
COMB_HZ = np.geomspace(65, 450, PITCHES * _COMBS_A_PITCH).reshape(PITCHES, -1)


class Features(NamedTuple):
    noise: NDArray[np.uint8]
    """The bands of the noise, on the scale of those of the frames."""

    frames: Rows

    openings: tuple[int, ...] = ()
    """The frames just before which a noise gate swallowed the start of a word."""


def _smoother(hz: NDArray[np.floating], width: float) -> Frames:
    gap = (hz[:, None] - hz) / width
    weights = np.cos(np.pi * gap) ** 2 * (abs(gap) < 0.5)
    return np.asarray(weights / weights.sum(0), np.float32)


def _bands() -> Frames:
    """Triangles on a scale that gives the low frequencies a little more room."""
    angle = np.pi * (np.arange(_BINS) + 0.5) / _BINS
    warped = angle + 2 * np.arctan(0.2 * np.sin(angle) / (1 - 0.2 * np.cos(angle)))
    weights = np.maximum(1 - abs(warped[:, None] * BANDS / np.pi - 0.5 - np.arange(BANDS)), 0)
    return np.asarray(weights / weights.sum(0), np.float32)


def _combs() -> Frames:
    """A ripple at each pitch's harmonics, blind to the envelope: one for every pitch, thrice."""
    hz = _HZ[:_HARMONIC_BINS]
    pitches = COMB_HZ.T.ravel()
    combs = np.cos(2 * np.pi * hz[:, None] / pitches) / np.sqrt(hz[:, None])
    combs -= _smoother(hz, 500) @ combs
    return np.asarray(combs / np.linalg.norm(combs, axis=0), np.float32)


_TO_BANDS, _COMBS = _bands(), _combs()
_SMOOTH = _smoother(_HZ @ _TO_BANDS, 1200)


def features_of(take: Take) -> Features:
    return _features_at(take, *take.once(_frames_of))


def with_strays(take: Take) -> tuple[Features, Indices]:
    """The features with any brief sound that lies far from the rest, and where each row begins."""
    starts, spoken = _frames_of(take, strays=True)
    same = spoken == take.once(_frames_of)[1]
    return take.once(features_of) if same else _features_at(take, starts, spoken), starts[:spoken]


def _features_at(take: Take, starts: Indices, spoken: int) -> Features:
    bands, pitch = bands_and_pitch(take.samples, starts, spoken)
    with np.errstate(all="ignore"):
        noise, bands = smoothed(bands[spoken:].mean(0)), bands[:spoken]
        bands = np.maximum(bands - noise, 0.05 * bands)
        sizes, loudness = np.sqrt(bands), bands.sum(1)
        colour = smoothed(sizes.mean(0))
        frames = np.zeros((spoken, COLUMNS), np.float32)
        frames[:, :BANDS] = np.sqrt(sizes / colour)
        frames[:, BANDS : BANDS + PITCHES] = pitch
        frames[:, LOUDNESS] = (loudness / loudness.mean()) ** 0.3
        noise = np.sqrt(np.sqrt(noise) / colour)
    if not (np.isfinite(frames).all() and np.isfinite(noise).all()):
        raise NoSpeechError("the samples are not all numbers")
    return Features(
        as_bytes(UNIT * noise), as_bytes(UNIT * frames), openings_among(starts[:spoken], take)
    )


def openings_among(starts: Indices, take: Take) -> tuple[int, ...]:
    """Which of the rows that begin at these frames are the first after a gate opened."""
    rows = np.searchsorted(starts, gate_openings(take.speech) - 1)
    return tuple(sorted({row for row in rows.tolist() if row < len(starts)}))


def times_of(take: Take) -> NDArray[np.floating]:
    """The second at the middle of each frame of speech in the features."""
    starts, spoken = _frames_of(take)
    return (starts[:spoken] * HOP + _WIDTH / 2) / RATE


def _frames_of(take: Take, *, strays: bool = False) -> tuple[Indices, int]:
    """The frames of speech, then some of the quietest quarter; and how many are speech."""
    speech = speech_in(take.levels, above_floor=4, below_peak=40, strays=strays)
    if np.count_nonzero(speech.active) < _STRIDE * SHORTEST:
        raise NoSpeechError("there is too little speech to analyse")
    near_speech = highest(speech.active.astype(np.float32), 3)
    whole = len(near_speech) - (_WIDTH - WIDTH) // HOP
    spoken = _STRIDE * np.flatnonzero(near_speech[:whole:_STRIDE])[:LONGEST]
    heard = speech.levels.argsort()[np.count_nonzero(speech.levels <= SILENCE_DB) :]
    quiet = heard[np.arange(_NOISE_FRAMES) * len(heard) // (4 * _NOISE_FRAMES)]
    return np.concatenate([spoken, quiet]), len(spoken)


def bands_and_pitch(samples: Samples, starts: Indices, spoken: int) -> tuple[Frames, Frames]:
    """The power in each band of these frames, and how well each pitch fits the first few."""
    starts = HOP * np.minimum(starts, (len(samples) - _WIDTH) // HOP)
    bins = range(_LOWEST_BIN, _LOWEST_BIN + _BINS)
    power = power_spectra(samples, starts, _WINDOW, _WIDTH, bins) + 1e-14
    return product(power, _TO_BANDS), _best_fits(product(_flattened(power[:spoken]), _COMBS))


def smoothed(bands: Frames) -> Frames:
    smooth: Frames = bands @ _SMOOTH
    return smooth


def as_bytes(rows: NDArray[np.floating]) -> Rows:
    return np.minimum(rows + 0.5, 255).astype(np.uint8)


@kernel
def _flattened(power: Frames) -> Frames:
    """The bins that hold clear harmonics, compressed, and the same at any level."""
    flat = np.empty((len(power), _HARMONIC_BINS), np.float32)
    for t in range(len(power)):
        size = np.float32(0)
        for k in range(_HARMONIC_BINS):
            size += np.sqrt(power[t, k])
        for k in range(_HARMONIC_BINS):
            flat[t, k] = np.sqrt(np.sqrt(power[t, k]) / size)
    return flat


@kernel
def _best_fits(fits: Frames) -> Frames:
    """The best of each pitch's combs, smoothed over three frames."""
    best = np.zeros((len(fits), PITCHES), np.float32)
    for t in range(len(fits)):
        before, now, after = fits[max(t - 1, 0)], fits[t], fits[min(t + 1, len(fits) - 1)]
        for comb in range(_COMBS_A_PITCH):
            for pitch in range(PITCHES):
                k = comb * PITCHES + pitch
                fit = np.float32(4) * now[k] + np.float32(1.6) * (before[k] + after[k])
                best[t, pitch] = max(best[t, pitch], fit)
    return best
