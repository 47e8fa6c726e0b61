"""A comparison in the terms that `explain` shows."""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.engines.account import Warp, Words
from voiceline.dsp.engines.aligned.comparison import SLOTS, Pairing, compare
from voiceline.dsp.engines.aligned.features import (
    COMB_HZ,
    FRAME_SECONDS,
    LOUDNESS,
    PITCHES,
    UNIT,
    Features,
)
from voiceline.dsp.engines.aligned.melody import pitch_track
from voiceline.dsp.engines.aligned.scorer import Scorer
from voiceline.dsp.engines.aligned.template import AlignedTemplate
from voiceline.dsp.speech.frames import Frames

_VOICED = 0.6  # of the best fit in the phrase
_TOO_BRIEF = 0.6  # of the template's length
_LEAST_LEAD, _RIGHT_WORDS = 0.7, 1.2  # chosen on the speakers that scripts/bench/words.py omits


def warp_of(
    template: Features, take: Features, path: Pairing, times: NDArray[np.floating], votes: Frames
) -> Warp:
    """Each slot's vote is scaled by its weight, so that their mean is the voter's verdict."""
    _, i, j, a, b, _ = path
    weight = np.exp(votes[:, 1])
    evidence = (votes[:, 0] * weight / weight.mean())[np.arange(len(i)) * SLOTS // len(i)]
    contours = {
        "Loudness": (template.frames[i, LOUDNESS] / UNIT, take.frames[j, LOUDNESS] / UNIT),
        "Pitch (Hz)": (_hertz(template)[i], _hertz(take)[j]),
        "Tilt of the spectrum (first cepstrum)": (a[:, 1], b[:, 1]),
    }
    unit = "Evidence for the customer at each step"
    return Warp(i * FRAME_SECONDS, times[j], evidence, unit, {**contours})


def words_in_any_voice(template: AlignedTemplate, take: Features, scorer: Scorer) -> Words | None:
    """A far voice spoils the `wording` even of the right phrase. But it spoils that of the take
    in any order, and only the right phrase fits better in its own order than out of it."""
    noise, rows = take.noise, take.frames
    shifts = (rows, 0), (rows, 2), (rows, 4), (rows[::-1], 0), (rows[::-1], 3)
    orders = (Features(noise, np.roll(each, len(rows) * sixths // 6, 0)) for each, sixths in shifts)
    own, *shuffled = (
        scorer.wording(compare(template.features, order, template.merged)).mean()
        for order in orders
    )
    lead = own - np.mean(shuffled)
    is_right = own + lead > _RIGHT_WORDS
    if lead < _LEAST_LEAD and not is_right:
        return "other"
    if 1 + len(rows) < _TOO_BRIEF * template.length:
        return "part"
    return "right" if is_right else None


def _hertz(features: Features) -> NDArray[np.floating]:
    pitch, fit = pitch_track(features.frames)
    hertz = np.interp(pitch, range(PITCHES), np.median(COMB_HZ, axis=1))
    return np.where(fit > _VOICED * fit.max(), hertz, np.nan)
