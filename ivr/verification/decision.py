"""From takes to a decision. Calls, `verify`, `score` and `evaluate` all decide here."""

import math
from collections.abc import Sequence
from typing import Any

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, Strictness
from voiceline.dsp.takes.quality import flaw_of
from voiceline.ivr.errors import FaultError
from voiceline.ivr.outcome import Outcome


class UnusableError(Exception):
    """A take that cannot be judged, and so is neither a match nor a mismatch."""

    def __init__(self, flaw: str) -> None:
        self.outcome = Outcome("retry", flaw)


def usable_take(engine: AnyEngine, samples: Samples) -> Any:
    """The engine's analysis of a take, or `UnusableError`."""
    if flaw := flaw_of(samples):
        raise UnusableError(flaw)
    try:
        return engine.analyse(samples)
    except NoSpeechError:
        raise UnusableError("not_speech") from None


def decide(
    engine: AnyEngine,
    strictness: Strictness,
    template: Any,
    takes: Sequence[Any],
    cohort: Sequence[Neighbour[Any]],
) -> Outcome:
    """Judge one take, which may be deferred, or two together, which may not."""
    score = float(engine.score(template, takes, cohort))
    if not math.isfinite(score):
        raise FaultError(f"the engine {engine.name} gave the score {score}")
    thresholds = engine.thresholds(strictness, len(takes))
    if score >= thresholds.accept:
        adapt = len(takes) == 1 and score >= thresholds.adapt
        return Outcome("accept", "match", score, thresholds.accept, adapt)
    if score >= thresholds.defer and len(takes) == 1:
        return Outcome("defer", "doubtful", score, thresholds.accept)
    return Outcome("reject", "mismatch", score, thresholds.accept)
