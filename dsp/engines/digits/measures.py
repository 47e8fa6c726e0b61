"""How a take differs from a script, in numbers that hold no spectrum and so name no word."""

import numpy as np

from voiceline.dsp.engines.aligned.comparison import pitch_track
from voiceline.dsp.engines.aligned.features import BANDS, PITCHES, UNIT
from voiceline.dsp.engines.digits.alignment import CEPSTRA, Alignment
from voiceline.dsp.engines.digits.take import SPREAD, Rows
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames

SLOTS = 96
"""The path is measured at this many even steps, whatever its length."""

MEASURES = 40

# The columns: two for each group of cepstra, from coarse to fine; then the rest of each slot's
# own; then those of the whole take, which every slot repeats.
_GROUPS = np.array([0, 1, 4, 9, 14, CEPSTRA, CEPSTRA + 1, CEPSTRA + 6, 2 * CEPSTRA])
SPECTRAL = 2 * (len(_GROUPS) - 1)
_PITCH, _OF_SLOTS = SPECTRAL + 2, SPECTRAL + 7
_WHOLE_PITCH, _OF_TAKE = _OF_SLOTS + 4, _OF_SLOTS + 8

SPREAD_OF_SCRIPT = _OF_TAKE + 3
COLOUR = slice(-4, -1)
"""Left empty by `measure`, since they depend on a fit: see `colour_gaps`."""

SHAPES = 9
"""Of the long-term spectrum: three for each of the `COLOUR` measures."""


def measure(path: Alignment) -> tuple[Frames, Frames]:
    """The `MEASURES` of each slot, and the difference in long-term spectrum."""
    script, take = path.script.take, path.take
    steps = (2 * np.arange(SLOTS) + 1) * len(path.frames) // (2 * SLOTS)
    frames, states = path.frames[steps], path.states[steps]
    moves, rows = states - path.states[np.maximum(steps - 1, 0)], script.rows[states]
    measures = np.zeros((SLOTS, MEASURES), np.float32)
    _measure_spectra(path.expected[states], path.heard[frames], measures)
    _measure_pitch(rows, take.rows[frames], measures)
    slots, whole = measures[:, _OF_SLOTS:], measures[:, _OF_TAKE:]
    slots[:, 0], slots[:, 1], slots[:, 2] = moves == 0, moves == 2, np.log(path.costs[frames, 0])
    slots[:, 3] = (path.script.sayings > 1) * np.log(rows[:, SPREAD] / UNIT + 0.3)
    whole[:, :2] = np.log(path.floor.reshape(2, -1).sum(1) / (BANDS / 2))
    whole[:, 2], whole[:, 3] = 1 / path.script.sayings, slots[:, 3].sum() / SLOTS
    whole[:, 4], whole[:, -1] = abs(np.log(len(path.frames) / len(script.rows))), 1
    return measures, take.colour - script.colour


def colour_gaps(difference: Frames, shapes: Frames) -> Frames:
    """How far long-term spectra differ in the shapes that vary with people more than with lines."""
    squares = np.square(difference @ shapes).reshape(*difference.shape[:-1], -1, 3)
    gaps: Frames = np.log(squares.sum(-1) + 0.5)
    return gaps


@kernel
def _measure_spectra(expected: Frames, heard: Frames, measures: Frames) -> None:
    """For each group of cepstra, the log of their gap and of their size; then the two gains."""
    weights, least = np.empty(SLOTS, np.float32), np.float32(1e9)
    for slot in range(SLOTS):
        measures[slot, SPECTRAL], measures[slot, SPECTRAL + 1] = expected[slot, 0], heard[slot, 0]
        weights[slot] = min(expected[slot, 0], heard[slot, 0])
        least = min(least, weights[slot])
    means, total = np.zeros((2, 2 * CEPSTRA), np.float32), np.float32(0)
    for slot in range(SLOTS):
        weight = weights[slot] - least + np.float32(0.3)
        total += weight
        for k in range(2 * CEPSTRA):
            means[0, k] += weight * expected[slot, k]
            means[1, k] += weight * heard[slot, k]
    for slot in range(SLOTS):
        for group in range(len(_GROUPS) - 1):
            gap = size = np.float32(0.003)
            for k in range(_GROUPS[group], _GROUPS[group + 1]):
                x, y = expected[slot, k] - means[0, k] / total, heard[slot, k] - means[1, k] / total
                gap, size = gap + (x - y) ** 2, size + x * x + y * y
            measures[slot, 2 * group], measures[slot, 2 * group + 1] = np.log(gap), np.log(size)


@kernel
def _measure_pitch(one: Rows, other: Rows, measures: Frames) -> None:
    """In each slot: overlap, gap, gap in the contour, and voicing. Then the pitches as a whole."""
    p, q = pitch_track(one), pitch_track(other)
    usual, shift, total = np.zeros((2, PITCHES), np.float32), 0.0, 0.0
    for slot in range(SLOTS):
        row, overlap = measures[slot, _PITCH:], np.float32(0)
        for k in range(PITCHES):
            x, y = np.float32(one[slot, BANDS + k]), np.float32(other[slot, BANDS + k])
            overlap += x * y
            usual[0, k] += p[slot, 1] * x * x * x
            usual[1, k] += q[slot, 1] * y * y * y
        gap = min(max(p[slot, 0] - q[slot, 0], -5), 5)  # octave errors count little
        row[0], row[2] = overlap / (p[slot, 2] * q[slot, 2]), gap
        row[1], row[3], row[4] = abs(gap), p[slot, 1], q[slot, 1]
        trust = min(p[slot, 1], q[slot, 1]) ** 4
        shift, total = shift + trust * gap, total + trust
    own = heard = 1.0
    shared = own_height = heard_height = 0.0
    for k in range(PITCHES):
        a, b = float(usual[0, k]), float(usual[1, k])
        own, heard, shared = own + a * a, heard + b * b, shared + a * b
        own_height, heard_height = own_height + a * a * k / 8, heard_height + b * b * k / 8
    own_height, heard_height = own_height / own, heard_height / heard
    for slot in range(SLOTS):
        measures[slot, _PITCH + 2] = min(abs(measures[slot, _PITCH + 2] - shift / total), 2.5)
        row = measures[slot, _WHOLE_PITCH:]
        row[0], row[1] = abs(shift / total), shared / np.sqrt(own * heard)
        row[2], row[3] = abs(own_height - heard_height), own_height + heard_height
