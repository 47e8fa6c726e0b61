"""What lies around and between the words of an answer, and what is left of a take without it.

An engine follows its template through the take, on a path that may wait in a gap through any
sound. This turns that path into the stretches to keep.
"""

from typing import NamedTuple

import numpy as np

from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import HOP, Frames, highest, lowest
from voiceline.dsp.takes.take import WHOLE, Stretches, Take
from voiceline.dsp.takes.utterances import hops_of, runs

# In frames of 10 ms.
_EDGE = 12  # a word may reach this far beyond the path
_LASTING = 3  # either side
_BRIEFEST = 16  # a sound any briefer is more likely a piece of a word
_LEAST = 8  # at full voice, or more that are fainter: less does no harm where it is
_LONG_PAUSE, _KEPT_PAUSE = 70, 30

# In dB.
_LOUD, _AUDIBLE, _ANALYSED = 10, 30, 45  # below the answer's peak
_QUIET = 6  # above the noise


class Gap(NamedTuple):
    first: int
    stop: int
    peak: float


def peak_at(take: Take, frames: Indices | slice) -> float:
    """The level of the loudest sound that lasts, among these frames."""
    return float(take.once(_lasting)[frames].max())


def as_other_sound(best: Frames) -> Frames:
    """Each frame's price in a gap, from the least that it costs against any of a template's.

    A sound like none of them, such as a cough, gets less. It fits all about as badly, and would
    otherwise take the place of a word.
    """
    usual = np.sort(best)[len(best) // 2]
    price: Frames = np.minimum(best, (best + usual) / 2)
    return price


def gaps_around(take: Take, said: Indices) -> list[Gap]:
    """`said` are the frames at which the answer's rows of 20 ms begin."""
    levels, gaps = take.levels, []
    unsaid = np.ones(len(levels) + 1, np.bool_)
    unsaid[said] = unsaid[said + 1] = False
    for first, stop in runs(unsaid[:-1]):
        if first > 0:
            first += int(levels[first:stop][:_EDGE].argmin())
        if stop < len(levels):
            stop -= int(levels[first:stop][::-1][:_EDGE].argmin()) + 1
        if stop - first > 2 * _LASTING:
            gaps.append(Gap(first, stop, peak_at(take, slice(first + _LASTING, stop - _LASTING))))
    return gaps


def is_alone(take: Take, said: Indices) -> bool:
    """Whether the answer in these frames is all that the take holds."""
    return without(take, gaps_around(take, said), peak_at(take, said)) == WHOLE


def is_loud(gap: Gap, peak: float) -> bool:
    """Whether it holds a sound that could be a word of an answer with this peak."""
    return gap.peak > peak - _LOUD


def without(take: Take, gaps: list[Gap], peak: float) -> Stretches:
    """Only a little quiet is kept of each gap. A take with next to nothing in them stays whole."""
    levels, floor = take.levels, take.speech.floor
    faintest = max(peak - _AUDIBLE, floor + _QUIET)
    sound = np.clip((levels - faintest) / max(peak - faintest, _QUIET), 0, 1)
    lasting = [gap for gap in gaps if np.count_nonzero(sound[gap.first : gap.stop]) >= _BRIEFEST]
    gaps = [gap for gap in gaps if gap in lasting or not is_loud(gap, peak)]
    paused = any(first > 0 and _LONG_PAUSE + first < stop < len(levels) for first, stop, _ in gaps)
    # Gain control lifts the noise of a wait, and the analysis would take it for weak speech.
    lifted = levels > max(peak - _ANALYSED, floor + _QUIET)
    waited = any(np.count_nonzero(lifted[first:stop]) > _LONG_PAUSE / 2 for first, stop, _ in gaps)
    if (
        not (paused or waited)
        and sum(sound[first:stop].sum() for first, stop, _ in lasting) < _LEAST
    ):
        return WHOLE
    keep, around = np.ones(len(levels), np.bool_), highest(levels, 1)
    for first, stop, _ in gaps:
        quietest = first + around[first:stop].argsort(kind="stable")[:_KEPT_PAUSE]
        keep[first:stop] = False
        keep[quietest] = around[quietest] < floor + _QUIET
    return [slice(first * HOP, stop * HOP) for first, stop in runs(hops_of(keep))]


def _lasting(take: Take) -> Frames:
    return lowest(take.levels, _LASTING)
