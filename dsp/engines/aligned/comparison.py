"""Two takes side by side: LPC cepstra under one noise floor, aligned by DTW, then measured.

To add a measure, name it in `SLOT` and fill it in `_measure`. The voter has a weight for each,
so then fit it again with `python -m scripts.fit`.
"""

import math
from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import (
    GROUPS,
    POWER,
    along,
    cepstra,
    measure_spectrum,
    noise_levels,
    steps_of,
    with_slopes,
)
from voiceline.dsp.engines.aligned.features import LOUDNESS, SPREAD, SWALLOWED, UNIT, Features, Rows
from voiceline.dsp.engines.aligned.melody import pitch_gaps
from voiceline.dsp.engines.coverage import likeness, stretches, template_time
from voiceline.dsp.engines.slots import Slots, as_matrix, width_of
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices, Metric, align_symmetric
from voiceline.dsp.speech.frames import Frames

SLOTS = 40
"""The path is measured in this many equal parts, whatever its length."""

SLOT = np.dtype(
    [
        ("spectrum", "f4", (GROUPS, 2)),  # see `measure_spectrum`
        # Means over the steps of the slot. See `PitchGaps` for the first four.
        ("pitch_overlap", "f4"),
        ("pitch_gap", "f4"),
        ("melody_gap", "f4"),
        ("pitch_shift", "f4"),
        ("template_voicing", "f4"),
        ("take_voicing", "f4"),
        ("stalls", "f4"),  # how often one side waits for the other
        ("template_loudness", "f4"),
        ("take_loudness", "f4"),
        ("spread", "f4"),  # how much the template's own takes differed
        # The same in every slot.
        ("noise", "f4", 2),  # see `noise_levels`
        ("one_over_takes", "f4"),
        ("constant", "f4"),
    ]
)
"""What is measured in each slot, in the order of the fitted weights."""

MEASURES = width_of(SLOT)

_ORDER, _GAIN = 14, 0.25
_DEPTH = 0.03  # of the long-term spectrum: detail any deeper is seldom the same twice
_OF_NOISE = 0.4  # what subtraction leaves
FLOORS = (_OF_NOISE * POWER + _DEPTH).astype(np.float32)
_BAND = 20  # frames either side of the diagonal
_STALL = 0.4  # the cost of a step on which one side waits
_SHUT, _SETTLED = 3, 2  # frames of silence before a gate opens, and after it till the path is right
_LEAST_HEARD = 0.7  # of the phrase: a gate excuses no more than the rest
_AS_STORED = 0.04  # puts the likeness on the scale of the agreement in templates from 0.1.0


class Pairing(NamedTuple):
    slots: Slots

    i: Indices
    j: Indices
    """The frames of the template and of the take at each step of the path."""

    a: Frames
    b: Frames
    """Their cepstra at each step."""

    trait_gap: float = math.nan
    """Filled in by a `Scorer`, since it depends on a fit."""

    @property
    def measures(self) -> Frames:
        """A row for each slot."""
        return as_matrix(self.slots)

    @property
    def likeness(self) -> float:
        """The log of the size of the cepstra over their gap, which needs nothing fitted."""
        gap, size = np.exp(self.slots["spectrum"]).sum(1).T
        return float(np.log(np.sqrt(2 * size).sum() / np.sqrt(gap).sum())) + _AS_STORED


def compare(template: Features, take: Features, takes: int = 1) -> Pairing:
    """The template merges `takes` takes."""
    floor, a, b = side_by_side(template, take)
    _, i, j = align_symmetric(a, b, Metric.EUCLIDEAN.value, _BAND + len(b) // 16, _STALL)
    one, other = template.frames.take(i, 0), take.frames.take(j, 0)
    loudness = np.minimum(one[:, LOUDNESS], other[:, LOUDNESS]) + np.float32(1)
    a, b = along(a, i, loudness), along(b, j, loudness)
    slots = np.zeros(SLOTS, SLOT)
    measure_spectrum(slots, a, b)
    _measure(slots, one, other, i, j, floor, takes)
    return Pairing(slots, i, j, a, b)


def compare_as_heard(template: Features, take: Features, takes: int) -> Pairing:
    """Without the starts of words that a noise gate swallowed, and the silence in their place."""
    path = compare(template, take, takes)
    if not take.openings:
        return path
    heard, spoken = np.ones(len(template.frames), np.bool_), np.ones(len(take.frames), np.bool_)
    for row in take.openings:
        silence = slice(max(row - _SHUT, 0), row)
        steps = np.searchsorted(path.j, [silence.start, min(row + _SETTLED, path.j[-1])])
        first, stop = path.i[steps] - [0, _SETTLED]
        heard[max(first, stop - SWALLOWED) : max(stop, 0)] = spoken[silence] = False
    if min(heard.mean(), spoken.mean()) < _LEAST_HEARD:
        return path
    (i,), (j,) = heard.nonzero(), spoken.nonzero()
    template = Features(template.noise, template.frames[i])
    path = compare(template, Features(take.noise, take.frames[j]), takes)
    return path._replace(i=i[path.i], j=j[path.j])


def side_by_side(template: Features, take: Features) -> tuple[Frames, Frames, Frames]:
    """A floor under which a clean side and a noisy one hide as much, and the cepstra of each."""
    floor = FLOORS[np.maximum(template.noise, take.noise)]
    return floor, _described(template.frames, floor), _described(take.frames, floor)


def stretches_of(template: Features, found: Pairing, slots: Frames) -> Frames:
    """The `stretches` of the likeness and of values for each slot, by time and by loudness."""
    _, i, j, a, b, _ = found
    values = np.hstack([likeness(a, b, j), slots[np.arange(len(i)) * SLOTS // len(i)]])
    time = template_time(i)
    loudness = time * (template.frames[i, LOUDNESS] + np.float32(0.1))
    return np.concatenate([stretches(values, time), stretches(values, loudness)])


def centred_cepstra(frames: Rows, floor: Frames) -> Frames:
    return _centred(cepstra(frames, floor, _ORDER, _GAIN))


def _described(frames: Rows, floor: Frames) -> Frames:
    return with_slopes(centred_cepstra(frames, floor), 2, 5.0)


@kernel
def _centred(frames: Frames) -> Frames:
    """In place."""
    mean = np.zeros(frames.shape[1], np.float32)
    for t in range(len(frames)):
        for k in range(len(mean)):
            mean[k] += frames[t, k] / np.float32(len(frames))
    for t in range(len(frames)):
        for k in range(len(mean)):
            frames[t, k] -= mean[k]
    return frames


@kernel
def _measure(
    slots: Slots, template: Rows, take: Rows, i: Indices, j: Indices, floor: Frames, takes: int
) -> None:
    """Fill in all but the spectrum, from the frames of both sides at each step of the path."""
    pitch, noise = pitch_gaps(template, take), noise_levels(floor)
    for n in range(len(slots)):
        slot, (first, stop) = slots[n], steps_of(n, len(slots), len(i))
        share = 1 / (stop - first)
        for step in range(first, stop):
            stalled = step > 0 and (i[step] == i[step - 1] or j[step] == j[step - 1])
            slot["pitch_overlap"] += share * pitch.overlap[step]
            slot["pitch_gap"] += share * pitch.gap[step]
            slot["melody_gap"] += share * pitch.melody_gap[step]
            slot["pitch_shift"] += share * pitch.shift
            slot["template_voicing"] += share * pitch.template_voicing[step]
            slot["take_voicing"] += share * pitch.take_voicing[step]
            slot["stalls"] += share * stalled
            slot["template_loudness"] += share * template[step, LOUDNESS] / UNIT
            slot["take_loudness"] += share * take[step, LOUDNESS] / UNIT
            slot["spread"] += share * template[step, SPREAD] / UNIT
        slot["noise"][0], slot["noise"][1] = noise
        slot["one_over_takes"] = 1 / takes
        slot["constant"] = 1
