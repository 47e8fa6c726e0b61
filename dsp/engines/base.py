"""What every engine does: turn takes into a template, and score takes against it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar

from voiceline.dsp.engines.account import Account
from voiceline.dsp.errors import NoSpeechError as NoSpeechError

if TYPE_CHECKING:  # the settings name engines, and must load without numpy
    from pathlib import Path

    from voiceline.dsp.audio import Samples
    from voiceline.dsp.speech.frames import Frames
    from voiceline.dsp.takes.take import Stretches, Take

Analysed = TypeVar("Analysed")
Template = TypeVar("Template")

Strictness = Literal["lenient", "standard", "strict"]


LEARNING, ANCHORING = 0.16, 0.08
"""How far adaptation moves a template towards a take, and back towards the enrolment."""


class TemplateError(Exception):
    """A stored template is damaged, or of an engine or format that this release lacks."""


class OtherModelError(TemplateError):
    """A stored template is intact, but another speaker model made it."""


class Thresholds(NamedTuple):
    """Scores at or above which a claim earns another take, is accepted, and may adapt."""

    defer: float
    accept: float
    adapt: float


@dataclass(frozen=True)
class Match:
    """What an engine finds of one take beside a template."""

    score: float

    words: float = math.inf
    """Of digits: positive if those asked for were said. Left out, the score speaks for them too."""


@dataclass(frozen=True)
class Neighbour(Generic[Template]):
    """Another customer in a cohort, with their `Engine.kinship` to the one being claimed."""

    template: Template
    kinship: float


class Engine(ABC, Generic[Analysed, Template]):
    """Stateless and deterministic, so that one instance serves every thread.

    docs/own-engine.md says how to write one. Only the abstract methods are needed.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    """Of the template format, and of the analysis that the template depends on."""

    first_version: ClassVar[int] = 1
    """The earliest that was released. `load` reads every one from this to `version`."""

    factor: ClassVar[Literal["phrase", "digits"]] = "phrase"
    """Which of a caller's answers it judges."""

    digits_engine: ClassVar[str] = "digits"
    """Of an engine for the phrase: the name of the one for its customers' digits."""

    needs_model: ClassVar[bool] = False
    """Whether only what `with_model` gives can analyse, load and score."""

    gives_log_odds: ClassVar[bool] = False
    """Whether a score is a log likelihood ratio, and so can be added to the other factor's."""

    cohort_size: ClassVar[int] = 0
    """The most neighbours that `score` wants."""

    def with_model(self, file: Path, *, calibrated: bool = True) -> Self:
        """The engine with this speaker model, which must have its calibration if `calibrated`."""
        return self

    @abstractmethod
    def analyse(self, samples: Samples) -> Analysed:
        """Find the speech in a recording and measure it, or raise `NoSpeechError`."""

    def analyse_take(self, take: Take, digits: str = "") -> Analysed:
        """What the service calls. An engine for digits keeps those asked for in what it gives."""
        return self.analyse(take.samples)

    def locate(self, template: Template, take: Take, digits: str = "") -> Stretches:
        """The slices of a take's samples that hold the answer, in order. The rest is not judged."""
        return [slice(None)]

    def odd_take(self, takes: Sequence[Analysed]) -> int | None:
        """The index of the take that least fits an enrolment, or None if they all agree."""
        return None

    @abstractmethod
    def enrol(self, takes: Sequence[Analysed]) -> Template:
        """Build a template from one or more takes, whatever they are like."""

    def kinship(self, one: Template, other: Template) -> float | None:
        """How alike two customers are, either way round; a cohort is those who rank highest.

        None if they must not be in each other's cohort: another phrase, or the same person.
        """
        return None

    def sketch(self, template: Template) -> Frames | None:
        """A vector of length 1 that is near those of like voices, for a quick search among many."""
        return None

    @abstractmethod
    def score(
        self, template: Template, takes: Sequence[Analysed], cohort: Sequence[Neighbour[Template]]
    ) -> float:
        """Judge one take, or two together; higher means more alike.

        The cohort comes nearest first, and may be short or empty.
        """

    def match_take(
        self, template: Template, take: Analysed, cohort: Sequence[Neighbour[Template]]
    ) -> Match:
        """What the service calls for one take. Override it to give more than the score."""
        return Match(self.score(template, [take], cohort))

    @abstractmethod
    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        """For the score of this many takes. A deferral is final after two."""

    def adapt(
        self, template: Template, take: Analysed, cohort: Sequence[Neighbour[Template]]
    ) -> Template:
        """The template after it has learnt from a confidently accepted take."""
        return template

    def kept_takes(self, template: Template) -> Sequence[Analysed]:
        """The takes that a template keeps, if any, for `evaluate --stored`."""
        return ()

    def explain(
        self, template: Template, samples: Samples, cohort: Sequence[Neighbour[Template]]
    ) -> Account:
        """How one take comes by its score."""
        return Account({"The score": self.score(template, [self.analyse(samples)], cohort)})

    def digit_times(self, template: Template, take: Analysed) -> list[tuple[str, float, float]]:
        """For `explain`: each digit asked for, and the seconds between which it fits best."""
        return []

    @abstractmethod
    def dump(self, template: Template) -> bytes: ...

    @abstractmethod
    def load(self, data: bytes, version: int) -> Template:
        """The reverse of `dump` as it was at that version, or `TemplateError`."""

    def check_version(self, version: int) -> None:
        """For `load`: refuse a version that was never released, or is of a later release."""
        if not self.first_version <= version <= self.version:
            raise TemplateError(f"a template of unknown format {self.name} {version}")


def agreeing(engine: Engine[Analysed, Template], takes: Sequence[Analysed]) -> list[Analysed]:
    """Without the odd takes: a blend of two voices would let in everyone between them."""
    kept = list(takes)
    while len(kept) > 2 and (odd := engine.odd_take(kept)) is not None:
        del kept[odd]
    return kept
