"""Two takes side by side: LPC cepstra under one noise floor, aligned by DTW, then measured."""

import numpy as np

from voiceline.dsp.engines.aligned.features import BANDS, LOUDNESS, PITCHES, SPREAD, UNIT, Features
from voiceline.dsp.engines.coverage import likeness, stretches, template_time
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices, Metric, align_symmetric
from voiceline.dsp.speech.frames import Frames, product, slopes
from voiceline.dsp.speech.lpc import cepstra_by_lag, levinson_by_lag

ORDER = 12
CEPSTRA = 15
"""The log gain, then 14 coefficients."""

SLOTS = 40
"""The path is measured in this many equal parts, whatever its length."""

# Cepstra are measured in groups, from coarse to fine: four of cepstra, three of their slopes over
# 100 ms, and two of their slopes over 260 ms.
_GROUPS = np.array([0, 1, 4, 9, 15, 16, 21, 30, 36, 45])
_SPECTRAL = 2 * (len(_GROUPS) - 1)
MEASURES = _SPECTRAL + 14
"""Two for each group, ten of prosody, two of the noise, one of the takes, and a constant."""

NOISE = slice(-4, -2)

_DEPTH = 0.06  # of the long-term spectrum: detail any deeper is seldom the same twice
_BAND = 20  # frames either side of the diagonal
POWER = (np.arange(256, dtype=np.float32) / UNIT) ** 4
_EUCLIDEAN = Metric.EUCLIDEAN.value
_LIFTER = np.sqrt(np.arange(CEPSTRA, dtype=np.float32))
_ANGLES = np.outer(np.arange(ORDER + 1), np.pi * (np.arange(BANDS) + 0.5) / BANDS)
TO_LAGS = np.asarray(np.cos(_ANGLES) / BANDS, np.float32)


@kernel
def _floor(one: Features, other: Features) -> Frames:
    """The louder noise in each band, under which a clean take and a noisy one hide as much."""
    floor = np.empty(BANDS, np.float32)
    for k in range(BANDS):
        floor[k] = POWER[max(one[0, k], other[0, k])] + _DEPTH
    return floor


@kernel
def _cepstra(features: Features, floor: Frames) -> Frames:
    """LPC cepstra less their mean, then their slopes."""
    count = len(features) - 1
    power = np.ones((BANDS, count + -count % 8), np.float32)  # whole vectors run fastest
    for k in range(BANDS):
        band = features[1:, k]
        for t in range(count):
            power[k, t] = POWER[band[t]] + floor[k]
    predictor, _, error = levinson_by_lag(product(TO_LAGS, power))
    coefficients = cepstra_by_lag(predictor, CEPSTRA - 1)
    static = np.empty((count, CEPSTRA), np.float32)
    for k in range(CEPSTRA):
        column = coefficients[k - 1] if k else np.log(error)
        mean, scale = (
            column[:count].sum() / np.float32(count),
            _LIFTER[k] if k else np.float32(0.25),
        )
        for t in range(count):
            static[t, k] = scale * (column[t] - mean)
    return _with_slopes(static, 2, 5)


@kernel
def _with_slopes(frames: Frames, reach: int, weight: int) -> Frames:
    """The frames, followed by the slopes of their cepstra."""
    count, size = frames.shape
    moving, out = slopes(frames, reach), np.empty((count, size + CEPSTRA), np.float32)
    for t in range(count):
        for k in range(size):
            out[t, k] = frames[t, k]
        for k in range(CEPSTRA):
            out[t, size + k] = np.float32(weight) * moving[t, k]
    return out


@kernel
def aligned(one: Features, other: Features) -> tuple[Frames, Frames, Indices, Indices]:
    """The cepstra of each, and the frames of each that the path pairs."""
    floor = _floor(one, other)
    a, b = _cepstra(one, floor), _cepstra(other, floor)
    _, i, j = align_symmetric(a, b, _EUCLIDEAN, _BAND + len(b) // 16)
    return a, b, i, j


@kernel
def compare(template: Features, take: Features, takes: int) -> tuple[Frames, float]:
    """The `MEASURES` of each slot, and the plain likeness. The template merges `takes` takes."""
    a, b, i, j = aligned(template, take)
    weights = _shared_loudness(template, take, i, j)
    a = _centred(_with_slopes(a, 6, 10), i, weights)
    b = _centred(_with_slopes(b, 6, 10), j, weights)
    measures = np.empty((SLOTS, MEASURES), np.float32)
    alike = _measure_spectra(a, b, i, j, weights, measures)
    _measure_prosody(template[1:], take[1:], i, j, measures)
    noise, half = _floor(template, take), BANDS // 2
    measures[:, -4], measures[:, -3] = np.log(noise[:half].mean()), np.log(noise[half:].mean())
    measures[:, -2], measures[:, -1] = 1 / takes, 1
    return measures, alike


def stretches_of(template: Features, take: Features, slots: Frames) -> Frames:
    """The `stretches` of the likeness and of values for each slot, by time and by loudness."""
    a, b, i, j = aligned(template, take)
    weights = _shared_loudness(template, take, i, j)
    alike = likeness(_centred(a, i, weights), _centred(b, j, weights), i, j)
    values = np.hstack([alike, slots[np.arange(len(i)) * SLOTS // len(i)]])
    time = template_time(i)
    loudness = time * (template[1 + i, LOUDNESS] + np.float32(0.1))
    return np.concatenate([stretches(values, time), stretches(values, loudness)])


@kernel
def _shared_loudness(one: Features, other: Features, i: Indices, j: Indices) -> Frames:
    weights = np.empty(len(i), np.float32)
    for step in range(len(i)):
        weights[step] = 1 + min(one[1 + i[step], LOUDNESS], other[1 + j[step], LOUDNESS])
    return weights


@kernel
def _centred(frames: Frames, path: Indices, weights: Frames) -> Frames:
    """Less their mean along the path, which is what is left of the handset."""
    mean, total = np.zeros(frames.shape[1], np.float32), weights.sum()
    for step in range(len(path)):
        frame, share = frames[path[step]], weights[step] / total
        for k in range(len(mean)):
            mean[k] += share * frame[k]
    for t in range(len(frames)):
        for k in range(len(mean)):
            frames[t, k] -= mean[k]
    return frames


@kernel
def _steps(slot: int, length: int) -> tuple[int, int]:
    first = slot * length // SLOTS
    return first, max((slot + 1) * length // SLOTS, first + 1)


@kernel
def _measure_spectra(
    a: Frames, b: Frames, i: Indices, j: Indices, weights: Frames, measures: Frames
) -> float:
    """For each group of cepstra, the log of the gap between the two and of their size."""
    gaps, sizes = np.empty(a.shape[1], np.float32), np.empty(a.shape[1], np.float32)
    apart = whole = 1e-6
    for slot in range(SLOTS):
        first, stop = _steps(slot, len(i))
        gaps[:], sizes[:], share = 0, 0, np.float32(1 / (stop - first))
        for step in range(first, stop):
            x, y = a[i[step]], b[j[step]]
            for k in range(len(gaps)):
                gaps[k] += share * (x[k] - y[k]) ** 2
                sizes[k] += share * (x[k] ** 2 + y[k] ** 2)
        for group in range(len(_GROUPS) - 1):
            gap = size = np.float32(0.003)
            for k in range(_GROUPS[group], _GROUPS[group + 1]):
                gap, size = gap + gaps[k], size + sizes[k]
            measures[slot, 2 * group], measures[slot, 2 * group + 1] = np.log(gap), np.log(size)
        apart += weights[first] * np.sqrt(gaps.sum())
        whole += weights[first] * np.sqrt(2 * sizes.sum())
    return float(np.log(whole / apart))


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
        first, stop = _steps(slot, len(i))
        row = measures[slot, _SPECTRAL:-4]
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
