"""Prompted digits: who said them, and whether they are the ones asked for."""

from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.aligned.comparison import _cepstra as _plain
from voiceline.dsp.engines.aligned.comparison import _floor
from voiceline.dsp.engines.aligned.template import template_of
from voiceline.dsp.engines.base import Neighbour, Strictness, TemplateError, Thresholds
from voiceline.dsp.engines.digits.fusion import DigitsScore
from voiceline.dsp.engines.digits.viterbi import PAUSE, STATES, cheapest, follow
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

__all__ = ["Digits", "DigitsScore", "Take", "Template", "digits_engine"]

Take = NDArray[np.uint8]
Strings = Sequence[tuple[str, Take]]

_COLUMNS, _LOUDNESS, _TOLERANCE = 66, 64, 18.0


class Template(msgspec.Struct, frozen=True):
    states: bytes
    noise: bytes
    said: list[list[bytes]]


class Digits:
    """Stateless and deterministic, so that one instance serves every thread."""

    name = "digits"
    version = 1
    cohort_size = 0

    def __init__(self) -> None:
        self._aligned = Aligned(coverage=None)

    def analyse(self, samples: Samples) -> Take:
        return self._aligned.analyse(samples)

    def odd_string(self, strings: Strings) -> int | None:
        """The index of a string that does not fit the rest, or None if they all agree."""
        found = [
            self.score(self.enrol([*strings[:n], *strings[n + 1 :]]), *strings[n], ())
            for n in range(len(strings))
        ]
        fits = [words + 40 for _, words in found]
        return int(np.argmin(fits)) if min(fits) < 0 else None

    def enrol(self, strings: Strings) -> Template:
        """Build a template from (digits, take) pairs, whatever they are like."""
        noise = np.mean([take[:1] for _, take in strings], 0).astype(np.uint8)
        frames = [_cepstra(take, noise) for _, take in strings]
        paths = [_spread(digits, take) for digits, take in strings]
        for _ in range(10):
            means = _means(np.concatenate(frames), np.concatenate(paths))
            paths = [
                follow(_costs(found, means), _numbers(digits))[1]
                for found, (digits, _) in zip(frames, strings, strict=True)
            ]
        said = [
            [
                take[1:][path // STATES == digit].tobytes()
                for (_, take), path in zip(strings, paths, strict=True)
                if (path // STATES == digit).any()
            ]
            for digit in range(10)
        ]
        return Template(means.tobytes(), noise.tobytes(), said)

    def kinship(self, one: Template, other: Template) -> float | None:
        return None

    def score(
        self, template: Template, digits: str, take: Take, cohort: Sequence[Neighbour[Template]]
    ) -> DigitsScore:
        means = np.frombuffer(template.states, np.float32).reshape(PAUSE + 1, -1)
        costs = _costs(_cepstra(take, _rows(template.noise)), means)
        cost, path = follow(costs, _numbers(digits))
        words = max(_TOLERANCE + cheapest(costs) - cost, -100)
        said = [template.said[int(digit)] or [template.noise] for digit in digits]
        joined = [
            _rows(template.noise + b"".join(own[n % len(own)] for own in said)) for n in range(3)
        ]
        spoken = take[np.r_[True, path != PAUSE]] if cost < 1e20 else take
        return DigitsScore(self._aligned.score(template_of(joined), [spoken], ()), words)

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        """For the voice on the digits alone."""
        return self._aligned.thresholds(strictness, takes)

    def adapt(self, template: Template, digits: str, take: Take) -> Template:
        return template

    def dump(self, template: Template) -> bytes:
        return msgspec.msgpack.encode(template)

    def load(self, data: bytes, version: int) -> Template:
        if version != self.version:
            raise TemplateError(f"this release cannot read version {version} of {self.name}")
        try:
            return msgspec.msgpack.decode(data, type=Template)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error


@cache
def digits_engine() -> Digits:
    return Digits()


def _rows(data: bytes) -> Take:
    return np.frombuffer(bytearray(data), np.uint8).reshape(-1, _COLUMNS)


def _numbers(digits: str) -> Indices:
    return np.array([int(digit) for digit in digits])


def _cepstra(take: Take, noise: Take) -> Frames:
    frames = _plain(take, _floor(take, noise))
    frames[:, 0] *= 3
    return frames


def _spread(digits: str, take: Take) -> Indices:
    """The states spread evenly over the loud frames."""
    loud = take[1:, _LOUDNESS] > 24
    chain = (_numbers(digits)[:, None] * STATES + np.arange(STATES)).ravel()
    return np.where(loud, chain[(np.cumsum(loud) - 1) * len(chain) // loud.sum()], PAUSE)


def _means(frames: Frames, states: Indices) -> Frames:
    share = (states == np.arange(PAUSE + 1)[:, None]).astype(np.float32)
    share[1:-1] += 0.05 * (share[:-2] + share[2:])
    return np.asarray(share @ frames / (share.sum(1, keepdims=True) + 1e-6), np.float32)


def _costs(frames: Frames, means: Frames) -> Frames:
    return np.asarray(np.square(frames[:, None] - means).sum(2) / 3, np.float32)
