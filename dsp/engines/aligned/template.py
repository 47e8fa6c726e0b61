"""A customer's takes, merged into one set of features that follows them over time."""

from collections.abc import Sequence
from itertools import combinations
from typing import Annotated

import msgspec
import numpy as np

from voiceline.dsp.engines.aligned.adaptation import MOST_TAKES, Learnt
from voiceline.dsp.engines.aligned.calibration import Qualities
from voiceline.dsp.engines.aligned.cepstra import with_slopes
from voiceline.dsp.engines.aligned.comparison import Pairing, compare
from voiceline.dsp.engines.aligned.features import (
    BANDS,
    COLUMNS,
    SPREAD,
    UNIT,
    Features,
    Rows,
    as_bytes,
)
from voiceline.dsp.engines.base import ANCHORING, LEARNING
from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

KEPT_TAKES = 5

AGREEMENT = 0.76, 1.3
"""The range believed of a template's takes: however sloppy they are, the gate opens no wider."""

_USUAL_AGREEMENT = 0.95


class AlignedTemplate(msgspec.Struct, frozen=True):
    """Features are kept as bytes, so that a claim pays only for those that it uses.

    Those bytes are a matrix: a row that holds the noise, and then the frames.
    """

    current: bytes
    enrolled: bytes
    enrolment: list[bytes]

    merged: Annotated[int, msgspec.Meta(ge=1, le=KEPT_TAKES)]
    """The number of takes that the features are worth."""

    agreement: Annotated[float, msgspec.Meta(ge=AGREEMENT[0], le=AGREEMENT[1])]
    """The mean likeness among the enrolment's takes."""

    dated: bool = True
    """Whether it is of version 2, which lacks this field, and has not been `renewed`."""

    learnt: Learnt = 0.0
    """The takes that adaptation has added since `merged` reached its limit."""

    def __post_init__(self) -> None:
        sizes = [len(rows) for rows in (self.current, self.enrolled, *self.enrolment)]
        if sizes[0] != sizes[1] or any(size % COLUMNS or size < 2 * COLUMNS for size in sizes):
            raise ValueError("the features are not of whole frames")

    @property
    def features(self) -> Features:
        return _features(_rows(self.current))

    @property
    def enrolled_features(self) -> Features:
        """As they were before any adaptation."""
        return _features(_rows(self.enrolled))

    @property
    def length(self) -> int:
        """In stored rows, as the calibration counts it."""
        return len(self.current) // COLUMNS

    @property
    def qualities(self) -> Qualities:
        return Qualities(self.merged, self.length, self.agreement - _USUAL_AGREEMENT)

    @property
    def takes(self) -> list[Features]:
        return [_features(_rows(take)) for take in self.enrolment]


def template_of(takes: Sequence[Features]) -> AlignedTemplate:
    features, agreement = _merge(takes)
    rows, kept = _packed(features).tobytes(), [_packed(t).tobytes() for t in takes[:KEPT_TAKES]]
    return AlignedTemplate(rows, rows, kept, len(kept), agreement, dated=False)


def renewed(template: AlignedTemplate) -> AlignedTemplate:
    """Merged afresh from its takes, unless that would forget what it has learnt."""
    if template.current == template.enrolled and template.enrolment:
        return template_of(template.takes)
    return msgspec.structs.replace(template, dated=False)


def _merge(takes: Sequence[Features]) -> tuple[Features, float]:
    """The mean of the takes, in the timing of the most typical one, and their agreement."""
    if len(takes) == 1:
        return takes[0], _USUAL_AGREEMENT
    likeness = np.zeros((len(takes), len(takes)))
    for a, b in combinations(range(len(takes)), 2):
        likeness[a, b] = likeness[b, a] = compare(takes[a], takes[b]).likeness
    features = takes[likeness.sum(1).argmax()]
    for _ in range(2):
        paths = [compare(features, take) for take in takes]
        features = _features(as_bytes(np.mean([*map(_in_step, takes, paths)], 0)))
    cepstra = [_warped(with_slopes(path.b, 2, 5.0), path.i) for path in paths]
    spread = np.pad(np.sqrt(np.var(cepstra, 0, ddof=1).sum(1)), 1, "edge")
    features.frames[:, SPREAD] = as_bytes(UNIT * np.convolve(spread, [0.25, 0.5, 0.25], "valid"))
    return features, float(np.clip(likeness.sum() / len(takes) / (len(takes) - 1), *AGREEMENT))


def adapted(template: AlignedTemplate, take: Features, path: Pairing) -> AlignedTemplate:
    """A step towards the take and a step back: a third of it is always the enrolment."""
    before = _rows(template.current)
    rows = np.float32(1 - LEARNING - ANCHORING) * before
    rows += np.float32(ANCHORING) * _rows(template.enrolled)
    rows += LEARNING * _in_step(take, path)
    rows[:, SPREAD] = before[:, SPREAD]
    merged = min(template.merged + 1, KEPT_TAKES)
    learnt = min(template.learnt + (template.merged == KEPT_TAKES), MOST_TAKES)
    current = as_bytes(rows).tobytes()
    return msgspec.structs.replace(template, current=current, merged=merged, learnt=learnt)


def _rows(data: bytes) -> Rows:
    return np.frombuffer(bytearray(data), np.uint8).reshape(-1, COLUMNS)


def _features(rows: Rows) -> Features:
    return Features(noise=rows[0, :BANDS], frames=rows[1:])


def _packed(features: Features) -> Rows:
    return np.concatenate([_noise_row(features), features.frames])


def _noise_row(features: Features) -> Rows:
    row = np.zeros((1, COLUMNS), np.uint8)
    row[0, :BANDS] = features.noise
    return row


def _in_step(take: Features, path: Pairing) -> Frames:
    """The take's stored rows, in the timing of what it was compared with."""
    frames = _warped(take.frames[path.j].astype(np.float32), path.i)
    return np.concatenate([_noise_row(take), frames])


@kernel
def _warped(frames: Frames, i: Indices) -> Frames:
    """For each value of i, the mean of the frames at the steps that have it."""
    out, count = np.zeros((i[-1] + 1, frames.shape[1]), np.float32), 0
    for step in range(len(i)):
        count = count + 1 if step and i[step] == i[step - 1] else 1
        row, frame = out[i[step]], frames[step]
        for k in range(len(row)):
            row[k] += (frame[k] - row[k]) / np.float32(count)
    return out
