"""What the two Bell Labs engines share. Each scores log(threshold / distance)."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from dsp.engines.base import Engine, Strictness, Take, Template, TemplateError, Thresholds

DEFERRAL = 0.15
"""A distance within about this fraction above the threshold earns another take."""

CONFIDENCE = 0.1
"""A take adapts the template if it is about this fraction inside the standard threshold."""

_TINY = 1e-12  # keeps the score finite for a copy of the template, or a threshold of nothing


class Gates(msgspec.Struct, frozen=True):
    """Fitted levels of the score."""

    accept: dict[Strictness, float]

    odd: float
    """Below this, a take does not belong with the others of its enrolment."""


class Classic(Engine[Take, Template]):
    template_type: ClassVar[type]
    gates: Gates

    def odd_take(self, takes: Sequence[Take]) -> int | None:
        if len(takes) < 2:
            return None
        scores = self.agreement(takes)
        return int(np.argmin(scores)) if min(scores) < self.gates.odd else None

    def agreement(self, takes: Sequence[Take]) -> list[float]:
        """The score of each take against a template of the others."""
        return [
            self.score(self.enrol([*takes[:n], *takes[n + 1 :]]), [take], [])
            for n, take in enumerate(takes)
        ]

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        accept = self.gates.accept[strictness]
        defer = accept - DEFERRAL if takes == 1 else accept
        return Thresholds(defer, accept, adapt=max(accept, self.gates.accept["standard"] + CONFIDENCE))

    def dump(self, template: Template) -> bytes:
        return msgspec.msgpack.encode(template, enc_hook=_pack_array)

    def load(self, data: bytes) -> Template:
        try:
            return msgspec.msgpack.decode(data, type=self.template_type, dec_hook=_unpack_array)
        except ValueError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error


def margin(threshold: float, distances: Sequence[float]) -> float:
    """The score of one take, or of a deferred take and the next, whose distances are averaged."""
    return math.log((threshold + _TINY) / (sum(distances) / len(distances) + _TINY**0.5))


def equal_error_threshold(own: ArrayLike, others: ArrayLike) -> float:
    """The distance that as many of `own` exceed as `others` fall short of; mid-gap if none do."""
    own, others = np.sort(own), np.sort(others)
    cuts = np.union1d(own, others)
    cuts = np.append((cuts[1:] + cuts[:-1]) / 2, cuts[-1])
    rejected = 1 - np.searchsorted(own, cuts) / len(own)
    accepted = np.searchsorted(others, cuts) / len(others)
    return float(cuts[np.argmin(np.maximum(rejected, accepted))])


def _pack_array(array: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype("<f4").tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    shape, data = packed
    array = np.frombuffer(data, "<f4").reshape(shape).astype(np.float32)
    if not (array.size and np.isfinite(array).all()):
        raise ValueError("an array is empty or not finite")
    return array
