"""How a take differs from a script, in numbers that hold no spectrum and so name no word."""

import math

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import SPECTRAL, along, measure_spectra
from voiceline.dsp.engines.aligned.comparison import pitch_track
from voiceline.dsp.engines.aligned.features import BANDS, PITCHES, UNIT
from voiceline.dsp.engines.digits.alignment import Alignment
from voiceline.dsp.engines.digits.features import SPREAD, Rows
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

SLOTS = 64
"""The path is measured at this many even steps, whatever its length."""

MEASURES = SPECTRAL + 22

# The columns: those of the spectrum; then the rest of each slot's own; then those of the whole
# take, which every slot repeats.
_LEVELS, _PITCH = SPECTRAL, SPECTRAL + 4
_WHOLE_PITCH, _OF_TAKE = _PITCH + 5, _PITCH + 9

SPREAD_OF_SCRIPT = _OF_TAKE + 3
COLOUR = slice(-4, -1)
"""Left empty by `measure`, since they depend on a fit: see `colour_gaps`."""

SHAPES = 9
"""Of the long-term spectrum: three for each of the `COLOUR` measures."""

_MIDDLES = 2 * np.arange(SLOTS) + 1
_SPREADS = np.log(np.arange(256, dtype=np.float32) / UNIT + 0.3)


def measure(path: Alignment) -> tuple[Frames, Frames]:
    """The `MEASURES` of each slot, and the difference in long-term spectrum."""
    script, take, measures = path.script, path.take, np.empty((SLOTS, MEASURES), np.float32)
    steps = _MIDDLES * len(path.frames) // (2 * SLOTS)
    frames, states = path.frames[steps], path.states[steps]
    rows = script.take.rows[states]
    _measure_spectra(path.expected, path.heard, path.states, path.frames, measures)
    _measure_pitch(rows, take.rows[frames], measures)
    spread = _SPREADS[rows[:, SPREAD]] * (script.sayings > 1)
    levels = path.expected[states, 0], path.heard[frames, 0], np.log(path.costs[frames, 0]), spread
    measures[:, _LEVELS:_PITCH].T[:] = levels
    low, high = np.log(path.floor.reshape(2, -1).sum(1) / (BANDS / 2))
    pace = abs(math.log(len(path.frames) / len(script.take.rows)))
    measures[:, _OF_TAKE:] = low, high, 1 / script.sayings, spread.sum() / SLOTS, pace, 0, 0, 0, 1
    return measures, take.colour - script.take.colour


def colour_gaps(difference: Frames, shapes: Frames) -> Frames:
    """How far long-term spectra differ in the shapes that vary with people more than with lines."""
    squares = np.square(difference @ shapes).reshape(*difference.shape[:-1], -1, 3)
    gaps: Frames = np.log(squares.sum(-1) + 0.5)
    return gaps


@kernel
def _measure_spectra(a: Frames, b: Frames, i: Indices, j: Indices, measures: Frames) -> None:
    loudness, least = np.empty(len(i), np.float32), np.float32(1e9)
    for step in range(len(i)):
        loudness[step] = min(a[i[step], 0], b[j[step], 0])
        least = min(least, loudness[step])
    for step in range(len(i)):
        loudness[step] += 0.3 - least
    measure_spectra(along(a, i, loudness), along(b, j, loudness), measures)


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
