"""Customers enrolled in memory, and trials on them, for every kind of measurement.

A trial is decided as `verify` would decide it. There is no adaptation, lock-out or reuse check, so
no trial depends on another.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Match, Neighbour, NoSpeechError
from voiceline.dsp.takes.take import Take
from voiceline.ivr.outcome import Decision, Outcome, Reason
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import cohorts
from voiceline.ivr.verification.decision import decide_alone
from voiceline.ivr.verification.scoring import (
    UnusableError,
    answer_in,
    answers_among,
    match_of,
    usable_take,
)
from voiceline.ivr.verification.thresholds import in_force

STANDARD = Settings()


class TrialTake(NamedTuple):
    name: str

    analysis: Any = None
    """None if the take is unusable, for the reason in `flaw`."""

    flaw: str = ""
    digits: str = ""

    sound: Take | None = None
    """In which to find the answer, unless the take is one that a template kept."""


class Trial(NamedTuple):
    customer: str

    speaker: str
    """Empty if the trial is blind."""

    take: str
    score: float | None
    decision: Decision
    reason: Reason

    final: Decision | None = None
    """The decision once a second take has had its chance; None if the speaker had no other."""

    threshold: float | None = None
    digits: str = ""
    words: float = math.inf

    @property
    def by_owner(self) -> bool:
        return self.speaker == self.customer

    @property
    def file(self) -> str:
        return self.take

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.decision, self.reason, self.score, self.threshold)

    def __bool__(self) -> bool:
        return self.decision == "accept"


class Panel:
    """Templates with the cohorts that they would have had, if enrolled in this order."""

    def __init__(
        self, engine: AnyEngine, templates: Mapping[str, Any], settings: Settings = STANDARD
    ) -> None:
        self.engine, self.templates = engine, templates
        self.thresholds, self.cohorts = in_force(engine, settings), cohorts(engine, templates)

    def judge(self, customer: str, takes: Sequence[Any]) -> Outcome:
        """One analysed take, or two."""
        return self._judge(customer, takes)[0]

    def trial(
        self,
        customer: str,
        take: TrialTake,
        speaker: str = "",
        second: TrialTake | None = None,
        earlier: Trial | None = None,
    ) -> Trial:
        """`second` follows a deferred or unusable take. `earlier` has the first one's score."""

        def judge(*takes: TrialTake) -> tuple[Outcome, float]:
            if takes[-1].flaw:
                return Outcome("retry", Reason(takes[-1].flaw)), math.inf
            return self._judge(customer, [self._answer(customer, t) for t in takes if not t.flaw])

        if earlier is not None and earlier.score is not None:
            words = earlier.words
            first = decide_alone(self.thresholds, Match(earlier.score, words))
        else:
            first, words = judge(take)
        final = None
        if second:
            is_over = first.decision in ("accept", "reject")
            final = first.decision if is_over else judge(take, second)[0].decision
        found = first.score, first.decision, first.reason, final, first.threshold
        return Trial(customer, speaker, take.name, *found, take.digits, words)

    def _answer(self, customer: str, take: TrialTake) -> Any:
        if not (take.sound and customer in self.templates):
            return take.analysis
        template = self.templates[customer]
        return answer_in(self.engine, template, take.sound, take.digits, take.analysis)

    def _judge(self, customer: str, takes: Sequence[Any]) -> tuple[Outcome, float]:
        if customer not in self.templates:
            return Outcome("reject", Reason.NOT_ENROLLED), math.inf
        match = match_of(self.engine, self.templates[customer], takes, self.cohorts[customer])
        return decide_alone(self.thresholds, match, len(takes)), match.words


def judge_one(
    engine: AnyEngine,
    template: Any,
    takes: Sequence[Any],
    cohort: Sequence[Neighbour[Any]],
    settings: Settings = STANDARD,
) -> Outcome:
    """As a panel does, for a measurement that chooses the cohort itself."""
    match = match_of(engine, template, takes, cohort)
    return decide_alone(in_force(engine, settings), match, len(takes))


def trial_take(engine: AnyEngine, take: Take, digits: str = "", name: str = "") -> TrialTake:
    try:
        return TrialTake(name, usable_take(engine, take, digits), digits=digits, sound=take)
    except UnusableError as error:
        return TrialTake(name, flaw=error.reason, digits=digits, sound=take)


def enrolled(engine: AnyEngine, takes: Sequence[Any]) -> Any:
    """The template of these analysed takes, as the store would give it back."""
    return engine.load(engine.dump(engine.enrol(takes)), engine.version)


def template_from(engine: AnyEngine, said: Iterable[tuple[str, Samples]]) -> Any | None:
    """From whichever recordings hold any speech, each after the digits asked for, if any."""
    takes = []
    for digits, samples in said:
        with suppress(NoSpeechError):
            take = Take(samples)
            takes.append((take, digits, engine.analyse_take(take, digits)))
    return enrolled(engine, answers_among(engine, takes)) if takes else None
