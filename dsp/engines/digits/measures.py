"""How a take differs from a script, in numbers that hold no spectrum and so name no word.

To add a measure, name it in `SLOT`, fill it in `measure` or `_measure_pitch`, and
then run `python -m scripts.fit`.
"""

import math

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import (
    GROUPS,
    LOG_GAIN,
    along,
    measure_spectrum,
    noise_levels,
)
from voiceline.dsp.engines.aligned.features import BANDS, PITCHES, UNIT, Features, Rows, as_bytes
from voiceline.dsp.engines.aligned.melody import pitch_gaps
from voiceline.dsp.engines.aligned.networks import Runner
from voiceline.dsp.engines.aligned.traits import inputs_of, trait_gap
from voiceline.dsp.engines.digits.alignment import Alignment
from voiceline.dsp.engines.digits.features import SPREAD
from voiceline.dsp.engines.slots import Slots, as_matrix, columns_of, width_of
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames

SLOTS = 64
"""The path is measured at this many even steps, whatever its length."""

SLOT = np.dtype(
    [
        ("spectrum", "f4", (GROUPS, 2)),  # see `measure_spectrum`
        # At the middle step of the slot. See `PitchGaps` for those of pitch.
        ("script_level", "f4"),
        ("take_level", "f4"),
        ("pause_cost", "f4"),  # the log of how far the take is from silence
        ("spread", "f4"),  # the log of how much the customer's own sayings differed
        ("pitch_overlap", "f4"),
        ("pitch_gap", "f4"),
        ("melody_gap", "f4"),
        ("script_voicing", "f4"),
        ("take_voicing", "f4"),
        # The same in every slot.
        ("pitch_shift", "f4"),
        ("range_overlap", "f4"),  # the cosine between how much the two use each pitch
        ("height_gap", "f4"),  # between their mean pitches
        ("height_sum", "f4"),
        ("noise", "f4", 2),  # see `noise_levels`
        ("one_over_sayings", "f4"),
        ("mean_spread", "f4"),
        ("pace_gap", "f4"),
        ("colour", "f4", 3),  # left empty by `measure`, since `colour_gaps` depends on a fit
        ("constant", "f4"),
    ]
)
"""What is measured in each slot, in the order of the fitted weights."""

MEASURES = width_of(SLOT)

COLOUR = columns_of(SLOT, "colour")

SHAPES = 9
"""Of the long-term spectrum: three for each of the `COLOUR` measures."""

_MIDDLES = 2 * np.arange(SLOTS) + 1
_SPREADS = np.log(np.arange(256, dtype=np.float32) / UNIT + 0.3)


def measure(path: Alignment) -> tuple[Frames, Frames]:
    """A row of measures for each slot, and the difference in long-term spectrum."""
    script, take, slots = path.script, path.take, np.zeros(SLOTS, SLOT)
    own_level, level = path.expected[path.states, LOG_GAIN], path.heard[path.frames, LOG_GAIN]
    loudness = np.minimum(own_level, level)
    loudness += 0.3 - loudness.min()
    a, b = along(path.expected, path.states, loudness), along(path.heard, path.frames, loudness)
    measure_spectrum(slots, a, b)

    steps = _MIDDLES * len(path.frames) // (2 * SLOTS)
    frames = path.frames[steps]
    own, heard = script.take.rows.take(path.states[steps], 0), take.rows.take(frames, 0)
    spread = _SPREADS[own[:, SPREAD]] * (script.sayings > 1)
    slots["script_level"] = own_level[steps]
    slots["take_level"] = level[steps]
    slots["pause_cost"] = np.log(path.costs[frames, 0])
    slots["spread"] = spread
    _measure_pitch(slots, own, heard)
    slots["noise"] = noise_levels(path.floor)
    slots["one_over_sayings"] = 1 / script.sayings
    slots["mean_spread"] = spread.sum() / SLOTS
    slots["pace_gap"] = abs(math.log(len(path.frames) / len(script.take.rows)))
    slots["constant"] = 1
    return as_matrix(slots), take.colour - script.take.colour


def trait_gap_along(path: Alignment, encode: Runner) -> float:
    (said,) = (~path.script.pauses).nonzero()
    one, other = (
        Features(as_bytes(UNIT * side.noise**0.25), side.rows[spoken])
        for side, spoken in ((path.script.take, said), (path.take, path.frames))
    )
    expected, heard = encode(inputs_of(one, other)), encode(inputs_of(other, one))
    return trait_gap(expected, heard, np.searchsorted(said, path.states), np.arange(len(heard)))


def colour_gaps(difference: Frames, shapes: Frames) -> Frames:
    """How far long-term spectra differ in the shapes that vary with people more than with lines."""
    squares = np.square(difference @ shapes).reshape(*difference.shape[:-1], -1, 3)
    gaps: Frames = np.log(squares.sum(-1) + 0.5)
    return gaps


@kernel
def _measure_pitch(slots: Slots, script: Rows, take: Rows) -> None:
    """From a row of each side for each slot."""
    pitch = pitch_gaps(script, take)
    own, heard = _pitch_use(script, pitch.template_voicing), _pitch_use(take, pitch.take_voicing)
    own_size = size = 1.0
    shared = own_height = height = 0.0
    for k in range(PITCHES):
        a, b = float(own[k]), float(heard[k])
        own_size, size, shared = own_size + a * a, size + b * b, shared + a * b
        own_height, height = own_height + a * a * k / 8, height + b * b * k / 8
    own_height, height = own_height / own_size, height / size
    for n in range(len(slots)):
        slot = slots[n]
        slot["pitch_overlap"] = pitch.overlap[n]
        slot["pitch_gap"] = pitch.gap[n]
        slot["melody_gap"] = pitch.melody_gap[n]
        slot["script_voicing"] = pitch.template_voicing[n]
        slot["take_voicing"] = pitch.take_voicing[n]
        slot["pitch_shift"] = pitch.shift
        slot["range_overlap"] = shared / math.sqrt(own_size * size)
        slot["height_gap"] = abs(own_height - height)
        slot["height_sum"] = own_height + height


@kernel
def _pitch_use(rows: Rows, voicing: Frames) -> Frames:
    """How much each pitch is used."""
    used = np.zeros(PITCHES, np.float32)
    for t in range(len(rows)):
        for k in range(PITCHES):
            used[k] += voicing[t] * np.float32(rows[t, BANDS + k]) ** 3
    return used
