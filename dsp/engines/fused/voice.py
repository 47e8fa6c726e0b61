"""What a voiceprint holds of the speaker model's embeddings."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from voiceline.dsp.engines.base import ANCHORING, LEARNING
from voiceline.dsp.engines.fused.network import Embedding


class Embeddings(msgspec.Struct, frozen=True):
    model: bytes
    """The signature of the network that made the embeddings."""

    enrolment: Annotated[list[bytes], msgspec.Meta(min_length=1)]

    current: bytes
    """Their mean, as it has adapted."""

    def __post_init__(self) -> None:
        if any(len(each) != len(self.model) for each in (self.current, *self.enrolment)):
            raise ValueError("the embeddings differ in size")
        if not 0 < np.linalg.norm(self.mean) < 2:
            raise ValueError("the embeddings are not of length 1")

    @property
    def signature(self) -> Embedding:
        return _unpack(self.model)

    @property
    def mean(self) -> Embedding:
        return _unpack(self.current)

    @property
    def direction(self) -> Embedding:
        """The mean, on the scale that gives the enrolment's length 1, and never longer.

        Adaptation shortens the mean. To stretch it back would raise everyone's likeness.
        """
        enrolled = np.mean(self.takes, 0)
        return self.mean / max(np.linalg.norm(self.mean), np.linalg.norm(enrolled))

    @property
    def takes(self) -> list[Embedding]:
        return [*map(_unpack, self.enrolment)]

    def adapted(self, take: Embedding) -> "Embeddings":
        """A step towards the take and a step back: a third of it is always the enrolment."""
        mean = (1 - LEARNING - ANCHORING) * self.mean + LEARNING * take
        return Embeddings(
            self.model, self.enrolment, _pack(mean + ANCHORING * np.mean(self.takes, 0))
        )


def voice_of(signature: Sequence[float], takes: Sequence[Embedding]) -> Embeddings:
    return Embeddings(_pack(signature), [*map(_pack, takes)], _pack(np.mean(takes, 0)))


def _pack(vector: Sequence[float] | Embedding) -> bytes:
    return np.asarray(vector, "<f4").tobytes()


def _unpack(data: bytes) -> Embedding:
    return np.frombuffer(data, "<f4")
