"""Asking an engine about takes, with the checks that go before and after."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Match, Neighbour, NoSpeechError
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import FaultError
from voiceline.ivr.outcome import Reason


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
