"""From a take to its features: the frames of a string, with the noise and the handset set apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.engines.aligned.features import (
    BANDS,
    LONGEST,
    PITCHES,
    UNIT,
    Rows,
    as_bytes,
    bands_and_pitch,
    openings_among,
    smoothed,
)
from voiceline.dsp.errors import NoSpeechError
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.endpoints import Mask, Speech
from voiceline.dsp.speech.frames import Frames, highest
from voiceline.dsp.takes.take import Take

SPREAD = BANDS + PITCHES
"""How much a customer's sayings of a digit differ at this row; 0 in a take."""

COLUMNS = SPREAD + 1

# Frames of 10 ms.
_LASTING, _MARGIN, _HANGOVER, _LEAST_SPEECH, _NOISE_FRAMES = 5, 15, 6, 10, 24

# In dB.
_LOUD, _BELOW_PEAK, _ABOVE_NOISE = 15, 40, 4

_WORD = 15  # rows: the level is evened out over about this long


class DigitsFeatures(NamedTuple):
    rows: Rows
    """The aligned engine's bands and pitches, and then `SPREAD`. Long pauses are cut short."""

    times: Indices
    """When each row began, in frames of 10 ms."""

    noise: Frames
    """The power in each band, on the scale of the rows."""

    colour: Frames
    """The logarithm of the long-term spectrum that the rows were divided by: handset and voice."""

    openings: tuple[int, ...] = ()
    """The rows just before which a noise gate swallowed the start of a word."""


def features_of(take: Take) -> DigitsFeatures:
    samples, speech = take.samples, take.speech
    if np.count_nonzero(speech.active) < _LEAST_SPEECH:
        raise NoSpeechError("there is too little speech to analyse")
    times, quiet = _speech_and_noise(speech)
    bands, pitch = bands_and_pitch(samples, np.concatenate([times, quiet]), len(times))
    if not np.isfinite(bands).all():
        raise NoSpeechError("the samples are not all numbers")
    noise, bands = smoothed(bands[len(times) :].mean(0)), bands[: len(times)]
    sizes = np.sqrt(np.maximum(bands - noise, 0.05 * bands))
    loudness = sizes.sum(1)
    spoken = np.minimum(4 * loudness / _quantile(loudness, 0.8), 1).sum()
    sizes /= _swell(np.linalg.norm(sizes / smoothed(sizes.sum(0)), axis=1))[:, None]
    colour = smoothed(sizes.sum(0) / spoken)
    rows = np.concatenate([np.sqrt(sizes / colour), pitch, np.zeros_like(pitch[:, :1])], axis=1)
    return DigitsFeatures(
        as_bytes(UNIT * rows), times, noise / colour**2, np.log(colour), openings_among(times, take)
    )


def colouring(rows: Rows, chosen: Indices) -> Frames:
    """The smoothed long-term spectrum of some of the rows."""
    return smoothed(1 + _squares(rows, chosen))


def recoloured(take: DigitsFeatures, gain: Frames) -> DigitsFeatures:
    """The take after a filter with this gain in each band."""
    rows = _filtered(take.rows, np.sqrt(gain))
    return take._replace(rows=rows, noise=take.noise * gain**2, colour=take.colour - np.log(gain))


@kernel
def _squares(rows: Rows, chosen: Indices) -> Frames:
    total = np.zeros(BANDS, np.float32)
    for t in chosen:
        for k in range(BANDS):
            total[k] += np.float32(rows[t, k]) ** 2
    return total


@kernel
def _filtered(rows: Rows, gain: Frames) -> Rows:
    out = rows.copy()
    for t in range(len(rows)):
        for k in range(BANDS):
            out[t, k] = np.int32(min(rows[t, k] * gain[k] + np.float32(0.5), np.float32(255)))
    return out


def _speech_and_noise(speech: Speech) -> tuple[Indices, Indices]:
    """The frames to keep of each.

    A short digit after a pause is no stray, so the detector's own choice of frames will not do.
    Noise is sought among the digits, since some handsets mute it before and after them.
    """
    levels = speech.levels
    (loud,) = _lasting(levels > max(speech.peak - _LOUD, speech.floor + 3)).nonzero()
    if not len(loud):
        raise NoSpeechError("no sound lasts")
    among = np.arange(max(loud[0] - _MARGIN, 0), min(loud[-1] + _MARGIN + 1, len(levels)))
    floor = _quantile(levels[among], 0.15)
    quiet = among[levels[among] <= floor + _ABOVE_NOISE]
    active = _lasting(levels > max(floor + _ABOVE_NOISE, speech.peak - _BELOW_PEAK))
    (times,) = _counts(active, _HANGOVER)[1::2].nonzero()
    if 2 * len(times) < _LEAST_SPEECH:
        raise NoSpeechError("nothing stands out from the noise")
    return 2 * times[:LONGEST], quiet[np.arange(_NOISE_FRAMES) * len(quiet) // _NOISE_FRAMES]


def _lasting(frames: Mask) -> Mask:
    return np.equal(_counts(frames, _LASTING // 2), _LASTING)


def _counts(frames: Mask, reach: int) -> Frames:
    return np.convolve(frames.astype(np.float32), np.ones(2 * reach + 1, np.float32))[reach:-reach]


def _swell(loudness: Frames) -> Frames:
    """Half of the rise and fall in level from one word to the next."""
    reach = _WORD // 2
    held = loudness.take(np.arange(-reach, len(loudness) + reach), mode="clip")
    peaks = np.convolve(highest(held, reach), np.ones(_WORD), "valid")
    return np.asarray(np.sqrt((peaks / _quantile(peaks, 0.5) + 0.3) / 1.3), np.float32)


def _quantile(values: NDArray[np.floating], share: float) -> float:
    return float(np.sort(values)[int(share * len(values))])
