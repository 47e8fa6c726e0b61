"""Finding the digits that were asked for in a take that may hold other sounds.

Anything may come before them. From the first digit on, what is left out must be fainter than all
five, or else brief and none of the customer's digits. So the last five digits count, and a
recording of many cannot offer whichever five are wanted.
"""

import numpy as np

from voiceline.dsp.engines.digits.alignment import costs_beside
from voiceline.dsp.engines.digits.features import colouring, features_of, recoloured
from voiceline.dsp.engines.digits.template import DigitsTemplate
from voiceline.dsp.engines.gaps import Gap, as_other_sound, gaps_around, is_alone, peak_at
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.speech.viterbi import FAR, cheapest, follow
from voiceline.dsp.takes.take import Take

# A frame in a gap costs this more than the row most like it of any digit. It is cheaper before the
# digits than later, so that of two sayings the last is found.
_BEFORE, _LATER = 0.35, 0.55
_STAY, _SKIP, _BREAK = 0.2, 0.15, 1.0

_WORSE = 0.15  # what is no digit fits any worse than the answer's own do, by this for each row
_FAINTER = 4  # dB
_MOST_LEFT_OUT, _SYLLABLE = 120, 15  # frames of 10 ms; and dB below its peak that a sound reaches


def gaps_in(template: DigitsTemplate, digits: str, take: Take) -> tuple[list[Gap], float]:
    """Those that may be left out, and the peak of the digits."""
    every, features = template.script(template.known), take.once(features_of)
    (edges,) = every.pauses.nonzero()
    rows = [np.arange(edges[n], edges[n + 1]) for n in map(template.known.index, digits)]
    chain = np.concatenate([*rows, [0]])
    gaps = every.pauses[chain]
    for again in False, True:  # once to find the handset, and again without it
        free = costs_beside(every, features)
        pause, best, costs = free[:, 0], free.min(1), free.take(chain, 1)
        unlike = as_other_sound(best)
        costs[:, gaps] = np.minimum(pause, unlike + _LATER)[:, None]
        costs[:, 0] = np.minimum(pause, unlike + _BEFORE)
        cost, path = follow(costs, gaps, _STAY, _SKIP, _BREAK)
        if not cost < FAR / 2:
            return [], 0
        (said,) = (~gaps[path]).nonzero()
        if not again:
            if is_alone(take, features.times[said]):
                return [], 0
            gain = colouring(every.take.rows, chain[path[said]]) / colouring(features.rows, said)
            features = recoloured(features, gain)

    times, places, paid = features.times, gaps.cumsum()[path[said]], costs[said, path[said]]
    peaks = [peak_at(take, times[said[places == place]]) for place in range(1, len(digits) + 1)]
    other = np.minimum(pause, best + (paid - best[said]).mean() + _WORSE)
    found, left_out = [], 0
    for gap in gaps_around(take, times[said]):
        if gap.first > times[said[0]] and gap.peak > min(peaks) - _FAINTER:
            left_out += int((take.levels[gap.first : gap.stop] > gap.peak - _SYLLABLE).sum())
            within = slice(*np.searchsorted(times, [gap.first - 4, gap.stop + 4]))
            gain_as_digits = _gain_as_digits(free[within], every.pauses, other[within])
            if left_out > _MOST_LEFT_OUT or gain_as_digits > np.median(paid):
                continue
        found.append(gap)
    return found, max(peaks)


def _gain_as_digits(costs: Frames, pauses: Mask, other: Frames) -> float:
    """How much cheaper some frames are if any digits may be heard in them."""
    costs = costs.copy()
    costs[:, pauses] = other[:, None]
    return float(other.sum()) - cheapest(costs, pauses, np.full(len(pauses), FAR), 0.0, False)
