"""Two takes side by side: LPC cepstra under one noise floor, aligned by DTW, then measured."""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import (
    POWER,
    SPECTRAL,
    along,
    cepstra,
    measure_spectra,
    steps_of,
    with_slopes,
)
from voiceline.dsp.engines.aligned.features import BANDS, LOUDNESS, PITCHES, SPREAD, UNIT, Features
from voiceline.dsp.engines.coverage import likeness, stretches, template_time
from voiceline.dsp.jit import kernel
from voiceline.dsp.lanes import lanes_of, load, store
from voiceline.dsp.speech.dtw import Indices, Metric, align_symmetric
from voiceline.dsp.speech.frames import Frames

SLOTS = 40
"""The path is measured in this many equal parts, whatever its length."""

MEASURES = SPECTRAL + 14
"""Those of the spectrum, ten of prosody, two of the noise, one of the takes, and a constant."""

NOISE = slice(-4, -2)

_ORDER, _GAIN = 14, 0.25
_DEPTH = 0.03  # of the long-term spectrum: detail any deeper is seldom the same twice
_OF_NOISE = 0.4  # what subtraction leaves
_BAND = 20  # frames either side of the diagonal
_STALL = 0.4  # the cost of a step on which one side waits
_AS_STORED = 0.04  # puts the likeness on the scale of the agreement in templates from 0.1.0
_EUCLIDEAN = Metric.EUCLIDEAN.value


class Pairing(NamedTuple):
    measures: Frames
    """The `MEASURES` of each slot."""

    i: Indices
    j: Indices
    """The frames of the template and of the take at each step of the path."""

    a: Frames
    b: Frames
    """Their cepstra at each step."""

    @property
    def likeness(self) -> float:
        """The log of the size of the cepstra over their gap, which needs nothing fitted."""
        gap, size = np.exp(self.measures[:, :SPECTRAL]).reshape(SLOTS, -1, 2).sum(1).T
        return float(np.log(np.sqrt(2 * size).sum() / np.sqrt(gap).sum())) + _AS_STORED


def compare(template: Features, take: Features, takes: int = 1) -> Pairing:
    """The template merges `takes` takes."""
    return Pairing(*_compare(template, take, takes))


def stretches_of(template: Features, found: Pairing, slots: Frames) -> Frames:
    """The `stretches` of the likeness and of values for each slot, by time and by loudness."""
    _, i, j, a, b = found
    values = np.hstack([likeness(a, b, j), slots[np.arange(len(i)) * SLOTS // len(i)]])
    time = template_time(i)
    loudness = time * (template[1 + i, LOUDNESS] + np.float32(0.1))
    return np.concatenate([stretches(values, time), stretches(values, loudness)])


@kernel
def _compare(
    template: Features, take: Features, takes: int
) -> tuple[Frames, Indices, Indices, Frames, Frames]:
    floor = _floor(template, take)
    a, b = _cepstra(template, floor), _cepstra(take, floor)
    _, i, j = align_symmetric(a, b, _EUCLIDEAN, _BAND + len(b) // 16, _STALL)
    loudness = np.empty(len(i), np.float32)
    for step in range(len(i)):
        loudness[step] = 1 + min(template[1 + i[step], LOUDNESS], take[1 + j[step], LOUDNESS])
    a, b = along(a, i, loudness), along(b, j, loudness)
    measures = np.empty((SLOTS, MEASURES), np.float32)
    measure_spectra(a, b, measures)
    _measure_prosody(template[1:], take[1:], i, j, measures)
    low = high = 0.0
    for k in range(BANDS // 2):
        low, high = low + floor[k] * 2 / BANDS, high + floor[BANDS // 2 + k] * 2 / BANDS
    for row in measures:
        row[-4], row[-3], row[-2], row[-1] = np.log(low), np.log(high), 1 / takes, 1
    return measures, i, j, a, b


@kernel
def _floor(one: Features, other: Features) -> Frames:
    """The louder noise in each band, under which a clean take and a noisy one hide as much."""
    floor = np.empty(BANDS, np.float32)
    for k in range(BANDS):
        floor[k] = _OF_NOISE * POWER[max(one[0, k], other[0, k])] + _DEPTH
    return floor


@kernel
def _cepstra(features: Features, floor: Frames) -> Frames:
    """LPC cepstra less their mean, then their slopes."""
    frames, total = cepstra(features[1:], floor, _ORDER, _GAIN), lanes_of(np.float32, 0)
    for t in range(len(frames)):
        total += load(frames, t)
    for t in range(len(frames)):
        store(frames, t, load(frames, t) - total / len(frames))
    return with_slopes(frames, 2, 5.0)


@kernel
def pitch_track(rows: Features) -> Frames:
    """For each frame: the likeliest pitch, how well it fits, and the size of all the fits."""
    track = np.empty((len(rows), 3), np.float32)
    for t in range(len(rows)):
        fits, best, size = rows[t, BANDS : BANDS + PITCHES], 0, 1
        for k in range(PITCHES):
            best = max(best, fits[k] * PITCHES + k)
            size += fits[k] * fits[k]
        fit, at = divmod(best, PITCHES)
        below, above = np.float32(fits[max(at - 1, 0)]), np.float32(fits[min(at + 1, PITCHES - 1)])
        pitch = at + (above - below) / (2 * (2 * fit - above - below) + 1)
        track[t, 0], track[t, 1], track[t, 2] = pitch, (1 + fit) / UNIT, np.sqrt(size)
    return track


@kernel
def _measure_prosody(
    one: Features, other: Features, i: Indices, j: Indices, measures: Frames
) -> None:
    """Four measures of pitch, then voicing, stalls in the path, loudness and spread."""
    p, q = pitch_track(one), pitch_track(other)
    gaps, shift, total = np.empty(len(i), np.float32), 0.0, 0.0
    for step in range(len(i)):
        gaps[step] = min(max(p[i[step], 0] - q[j[step], 0], -5), 5)  # octave errors count little
        trust = min(p[i[step], 1], q[j[step], 1]) ** 4
        shift, total = shift + trust * gaps[step], total + trust
    shift /= total
    for slot in range(SLOTS):
        first, stop = steps_of(slot, SLOTS, len(i))
        row = measures[slot, SPECTRAL:-4]
        row[:] = 0
        for step in range(first, stop):
            n, m, overlap = i[step], j[step], 0
            for k in range(BANDS, BANDS + PITCHES):
                overlap += one[n, k] * other[m, k]
            row[0] += overlap / (p[n, 2] * q[m, 2])
            row[1] += abs(gaps[step])
            row[2] += min(abs(gaps[step] - shift), 2.5)
            row[3] += abs(shift)
            row[4] += p[n, 1]
            row[5] += q[m, 1]
            row[6] += step > 0 and (n == i[step - 1] or m == j[step - 1])
            row[7] += one[n, LOUDNESS] / UNIT
            row[8] += other[m, LOUDNESS] / UNIT
            row[9] += one[n, SPREAD] / UNIT
        for k in range(len(row)):
            row[k] /= stop - first
