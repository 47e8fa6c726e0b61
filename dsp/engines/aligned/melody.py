"""The pitch in rows of features, and how it differs between two takes."""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.features import BANDS, PITCHES, UNIT, Rows
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.frames import Frames

# In steps from one of the `PITCHES` to the next, so that an octave error counts little.
_WIDEST_GAP, _WIDEST_MELODY_GAP = 5, 2.5


class PitchGaps(NamedTuple):
    """A value for each pair of rows. Gaps are in steps from one of the `PITCHES` to the next."""

    overlap: Frames
    """The cosine between how well each pitch fits the two."""

    gap: Frames
    melody_gap: Frames
    """What is left of the gap without the `shift`."""

    shift: float
    """The size of the mean gap over the voiced rows."""

    template_voicing: Frames
    take_voicing: Frames


@kernel
def pitch_track(rows: Rows) -> tuple[Frames, Frames]:
    """For each row: the likeliest pitch, and its voicing, which is how well it fits."""
    pitch, voicing = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for t in range(len(rows)):
        fits, best = rows[t, BANDS : BANDS + PITCHES], 0
        for k in range(PITCHES):
            best = max(best, fits[k] * PITCHES + k)
        fit, at = divmod(best, PITCHES)
        below, above = np.float32(fits[max(at - 1, 0)]), np.float32(fits[min(at + 1, PITCHES - 1)])
        pitch[t] = at + (above - below) / (2 * (2 * fit - above - below) + 1)
        voicing[t] = (1 + fit) / UNIT
    return pitch, voicing


@kernel
def pitch_gaps(template: Rows, take: Rows) -> PitchGaps:
    """Of rows that are already paired."""
    (own, own_voicing), (heard, voicing) = pitch_track(template), pitch_track(take)
    overlap, gap, melody_gap = np.empty_like(own), np.empty_like(own), np.empty_like(own)
    shift = total = 0.0
    for t in range(len(take)):
        both, one, other = np.float32(0), np.float32(1), np.float32(1)
        for k in range(BANDS, BANDS + PITCHES):
            x, y = np.float32(template[t, k]), np.float32(take[t, k])
            both, one, other = both + x * y, one + x * x, other + y * y
        overlap[t] = both / np.sqrt(one * other)
        gap[t] = min(max(own[t] - heard[t], -_WIDEST_GAP), _WIDEST_GAP)
        trust = min(own_voicing[t], voicing[t]) ** 4
        shift, total = shift + trust * gap[t], total + trust
    shift /= total
    for t in range(len(take)):
        gap[t], melody_gap[t] = abs(gap[t]), min(abs(gap[t] - shift), _WIDEST_MELODY_GAP)
    return PitchGaps(overlap, gap, melody_gap, abs(shift), own_voicing, voicing)
