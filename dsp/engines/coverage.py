"""Whether a take says all of the phrase.

An engine's score is a mean over the phrase, so an owner who says part of it well can make up for
the rest. This sets the template's worst stretches against its best one instead.
"""

from pathlib import Path

import msgspec
import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

FITTED = Path(__file__).with_name("coverage.json")

# Per cent of the phrase: from a short word to nearly half, and a stretch that was surely said.
_WORST, _BEST = (11, 20, 42), 30


class Coverage(msgspec.Struct, frozen=True):
    """What scripts/fit/coverage.py finds for an engine."""

    weights: list[float]
    """One for each of the engine's `stretches`."""

    whole: float
    """The weighted sum below which a part of the phrase is missing."""

    certain: float
    """The sum below which a take must not change the template."""

    def is_whole(self, stretches: Frames) -> bool:
        return bool(stretches @ self.weights >= self.whole)

    def is_certain(self, stretches: Frames) -> bool:
        return bool(stretches @ self.weights >= self.certain)


def read_coverage(engine: str) -> Coverage:
    return msgspec.json.decode(FITTED.read_bytes(), type=dict[str, Coverage])[engine]


@kernel
def likeness(template: Frames, take: Frames, i: Indices, j: Indices) -> Frames:
    """Two columns, with a row for each step of a DTW path through centred frames.

    The first is the cosine between the frames. The second is less where one frame of the take
    stands in for many of the template, as it does for a missing word.
    """
    uses, found = np.zeros(len(take)), np.empty((len(i), 2), np.float32)
    for frame in j:
        uses[frame] += 1
    for step in range(len(i)):
        x, y = template[i[step]], take[j[step]]
        both, one, other = np.float32(0), np.float32(1e-9), np.float32(1e-9)
        for k in range(len(x)):
            both, one, other = both + x[k] * y[k], one + x[k] * x[k], other + y[k] * y[k]
        found[step, 0] = both / np.sqrt(one * other)
        found[step, 1] = found[step, 0] / np.sqrt(uses[j[step]])
    return found


def template_time(i: Indices) -> Frames:
    """How many frames of the template each step of a path stands for."""
    return np.asarray(1 / np.bincount(i)[i], np.float32)


def stretches(values: Frames, weights: Frames) -> Frames:
    """Each column's mean over its worst stretches and its best. A row's weight is its length."""
    ends = weights.cumsum()
    sums = values[ends.searchsorted(np.arange(0.005, 1, 0.01) * ends[-1])].cumsum(0)

    def means(width: int) -> Frames:
        return np.asarray(sums[width:] - sums[:-width], np.float32) / np.float32(width)

    found = [*(means(width).min(0) for width in _WORST), means(_BEST).max(0)]
    return np.array(found, np.float32).ravel()
