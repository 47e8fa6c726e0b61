"""Strings of digits behind the interface of an engine, so that the same trials measure them."""

from collections.abc import Sequence
from typing import NoReturn

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import DIGITS, AnyEngine, engine_named
from voiceline.dsp.engines.base import Engine, Neighbour, Strictness, Thresholds
from voiceline.dsp.engines.digits import NO_FIT, Digits, Take, Template, digits_engine

BARRED = NO_FIT.voice
"""The score given to a trial that no threshold would accept, such as one of the wrong digits."""

String = tuple[str, Take]


class Strings(Engine[String, Template]):
    """A take is the digits that were asked for, and the analysis of the answer."""

    name, version, cohort_size = DIGITS, Digits.version, Digits.cohort_size

    def analyse(self, samples: Samples) -> NoReturn:
        raise TypeError("a string cannot be analysed without its digits")

    def odd_take(self, takes: Sequence[String]) -> int | None:
        return digits_engine().odd_string(takes)

    def enrol(self, takes: Sequence[String]) -> Template:
        return digits_engine().enrol(takes)

    def kinship(self, one: Template, other: Template) -> float | None:
        return digits_engine().kinship(one, other)

    def score(
        self, template: Template, takes: Sequence[String], cohort: Sequence[Neighbour[Template]]
    ) -> float:
        """A second string stands alone, as it does in a call."""
        said = digits_engine().score(template, *takes[-1], cohort)
        return said.voice if said.words > 0 else min(said.voice, BARRED)

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        return digits_engine().thresholds(strictness, takes)

    def dump(self, template: Template) -> bytes:
        return digits_engine().dump(template)

    def load(self, data: bytes, version: int) -> Template:
        return digits_engine().load(data, version)


def judge_named(name: str) -> AnyEngine:
    return Strings() if name == DIGITS else engine_named(name)
