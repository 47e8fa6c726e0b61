"""What the two Bell Labs engines share. Each scores log(threshold / distance)."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.engines.base import Engine, Strictness, TemplateError, Thresholds
from voiceline.dsp.speech.endpoints import find_speech
from voiceline.dsp.speech.frames import HOP, WIDTH, Frames

FEWEST_NEIGHBOURS = 3
"""A smaller cohort says too little of impostors to set a threshold by."""

DEFERRAL = 0.15
"""A distance within about this fraction above the threshold earns another take."""

CONFIDENCE = 0.1
"""A take adapts the template if it is about this fraction inside the standard threshold."""

_TINY = 1e-6  # keeps the score finite for a copy of the template, or a threshold of nothing


class GateConstants(msgspec.Struct, frozen=True):
    """Fitted levels of the score, and of the distance between two customers."""

    accept: dict[Strictness, float]

    odd: float
    """Below this, a take does not belong with the others of its enrolment."""

    same_person: float
    other_phrase: float


class KeepsTakes(Protocol):
    @property
    def takes(self) -> list[Frames]:
        """The latest comes last."""


Template = TypeVar("Template", bound=KeepsTakes)


class Classic(Engine[Frames, Template]):
    template_type: ClassVar[type]
    gates: GateConstants

    @abstractmethod
    def distance(self, template: Template, take: Frames) -> float: ...

    def separation(self, one: Template, other: Template) -> float:
        """The mean distance from each customer's reference to the other's latest take."""
        return (self.distance(one, other.takes[-1]) + self.distance(other, one.takes[-1])) / 2

    def kinship(self, one: Template, other: Template) -> float | None:
        separation = self.separation(one, other)
        is_kin = self.gates.same_person < separation < self.gates.other_phrase
        return -separation if is_kin else None

    def odd_take(self, takes: Sequence[Frames]) -> int | None:
        if len(takes) < 2:
            return None
        scores = self.agreement(takes)
        return int(np.argmin(scores)) if min(scores) < self.gates.odd else None

    def agreement(self, takes: Sequence[Frames]) -> list[float]:
        """The score of each take against a template of the others."""
        return [
            self.score(self.enrol([*takes[:n], *takes[n + 1 :]]), [take], [])
            for n, take in enumerate(takes)
        ]

    def kept_takes(self, template: Template) -> list[Frames]:
        return template.takes

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        accept = self.gates.accept[strictness]
        defer = accept - DEFERRAL if takes == 1 else accept
        return Thresholds(
            defer, accept, adapt=max(accept, self.gates.accept["standard"] + CONFIDENCE)
        )

    def dump(self, template: Template) -> bytes:
        return msgspec.msgpack.encode(template, enc_hook=_pack_array)

    def load(self, data: bytes, version: int) -> Template:
        self.check_version(version)
        try:
            return msgspec.msgpack.decode(data, type=self.template_type, dec_hook=_unpack_array)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error


def margin(threshold: float, distance: float) -> float:
    """The score: positive inside the threshold."""
    return math.log(max(threshold, _TINY**2) / (distance + _TINY))


def margin_terms(threshold: float, distance: float) -> dict[str, float]:
    """The `margin` in two parts, for an account of it."""
    allowed = margin(threshold, 1)
    found = margin(threshold, distance) - allowed
    return {
        f"The log of the distance allowed, {threshold:.2f}": allowed,
        f"Less the log of the distance found, {distance:.2f}": found,
    }


def spoken_times(samples: Samples) -> NDArray[np.floating]:
    """The second at the middle of each frame of speech."""
    return (np.flatnonzero(find_speech(samples).active) * HOP + WIDTH / 2) / RATE


def equal_error_threshold(own: ArrayLike, others: ArrayLike) -> float:
    """The distance that as many of `own` exceed as `others` fall short of; mid-gap if none do."""
    own, others = np.sort(own), np.sort(others)
    cuts = np.union1d(own, others)
    cuts = np.append((cuts[1:] + cuts[:-1]) / 2, cuts[-1])
    rejected = 1 - np.searchsorted(own, cuts) / len(own)
    accepted = np.searchsorted(others, cuts) / len(others)
    return float(cuts[np.argmin(abs(rejected - accepted))])


def _pack_array(array: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype("<f4").tobytes()


def _unpack_array(_: type, packed: Any) -> np.ndarray:
    shape, data = packed
    array = np.frombuffer(data, "<f4").reshape(shape).astype(np.float32)
    if not (array.size and np.isfinite(array).all()):
        raise ValueError("an array is empty or not finite")
    return array
