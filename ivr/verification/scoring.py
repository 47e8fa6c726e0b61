"""Asking an engine about takes, with the checks that go before and after."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Match, Neighbour, NoSpeechError
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import WHOLE, Stretches, Take
from voiceline.ivr.errors import FaultError
from voiceline.ivr.outcome import Reason

_FEWEST_TO_AGREE = 3


class UnusableError(Exception):
    """A take that cannot be judged, and so is neither a match nor a mismatch."""

    def __init__(self, flaw: str) -> None:
        self.reason = Reason(flaw)


def usable_take(engine: AnyEngine, take: Take, digits: str = "") -> Any:
    """The engine's analysis of a take, or `UnusableError`."""
    if flaw := flaw_of(take):
        raise UnusableError(flaw)
    try:
        return engine.analyse_take(take, digits)
    except NoSpeechError:
        raise UnusableError(Reason.NOT_SPEECH) from None


def located(engine: AnyEngine, template: Any, take: Take, digits: str = "") -> Stretches:
    """Where the answer lies in a take."""
    try:
        return engine.locate(template, take, digits)
    except NoSpeechError:
        return WHOLE


def answer_in(engine: AnyEngine, template: Any, take: Take, digits: str, whole: Any) -> Any:
    """The analysis of the answer alone, given that of the whole take."""
    answer = take.only(located(engine, template, take, digits))
    try:
        return whole if answer is take else engine.analyse_take(answer, digits)
    except NoSpeechError:
        return whole


def answers_among(engine: AnyEngine, takes: Sequence[tuple[Take | None, str, Any]]) -> list[Any]:
    """The same for an enrolment, whose takes make a rough template to find the answer in each."""
    analyses = [whole for _, _, whole in takes]
    if len(takes) < _FEWEST_TO_AGREE or not all(take for take, _, _ in takes):
        return analyses
    rough = engine.enrol(analyses)
    return [answer_in(engine, rough, take, digits, whole) for take, digits, whole in takes if take]


def match_of(
    engine: AnyEngine, template: Any, takes: Sequence[Any], cohort: Sequence[Neighbour[Any]]
) -> Match:
    """Two takes of the phrase are scored together, but a second string of digits stands alone."""
    if len(takes) > 1 and engine.factor == "phrase":
        match = Match(engine.score(template, takes, cohort))
    else:
        match = engine.match_take(template, takes[-1], cohort)
    if not math.isfinite(match.score):
        raise FaultError(f"the engine {engine.name} gave the score {match.score}")
    return replace(match, score=float(match.score))
