"""Finding the phrase in a take that may hold other sounds."""

from itertools import pairwise

import numpy as np

from voiceline.dsp.engines.aligned.cepstra import CEPSTRA
from voiceline.dsp.engines.aligned.comparison import side_by_side
from voiceline.dsp.engines.aligned.features import LOUDNESS, Features, with_strays
from voiceline.dsp.engines.gaps import as_other_sound, is_alone
from voiceline.dsp.speech.dtw import Indices, Metric, frame_costs
from voiceline.dsp.speech.frames import lowest
from voiceline.dsp.speech.viterbi import FAR, follow
from voiceline.dsp.takes.take import Take

_OTHER = np.float32(0.2)  # a frame in a gap costs this more than the template's frame most like it
_STAY, _SKIP, _BREAK = 0.45, 0.3, 2.0
_FAINT, _WORD = 25, 4  # a gap may come at a frame this faint, if it is the faintest within a word


def frames_of_phrase(template: Features, take: Take) -> Indices | None:
    """The frames of 10 ms at which its rows begin, or None if there is nothing else to find."""
    features, starts = with_strays(take)
    _, expected, heard = side_by_side(template, features)
    chain = _with_gaps(template)
    gaps = chain < 0
    for again in False, True:  # other sounds skew the mean that stands for the handset
        costs = frame_costs(heard, expected, Metric.EUCLIDEAN.value, len(expected))
        other, costs = as_other_sound(costs.min(1))[:, None] + _OTHER, costs.take(chain, 1)
        costs[:, gaps] = other
        cost, path = follow(costs, gaps, _STAY, _SKIP, _BREAK)
        if not cost < FAR / 2:
            return None
        (said,) = (~gaps[path]).nonzero()
        if not again and is_alone(take, starts[said]):
            return None
        heard[:, :CEPSTRA] += (expected[chain[path[said]]] - heard[said])[:, :CEPSTRA].mean(0)
    return starts[said]


def _with_gaps(template: Features) -> Indices:
    """The numbers of the template's frames, with -1 at either end and between its words."""
    loudness = template.frames[:, LOUDNESS].astype(np.float32)
    (dips,) = ((loudness == lowest(loudness, _WORD)) & (loudness < _FAINT)).nonzero()
    chain = [-1, *range(len(loudness)), -1]
    for before, dip in reversed([*pairwise([0, *dips.tolist()])]):
        if before + _WORD < dip < len(loudness) - _WORD:
            chain.insert(1 + dip, -1)
    return np.array(chain)
