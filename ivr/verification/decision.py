"""From takes to a decision. Calls, `verify`, `score` and `evaluate` all decide here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voiceline.dsp.audio import Audio, Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, Strictness
from voiceline.dsp.files import MAX_RATE, MIN_RATE, AudioError, read_audio
from voiceline.dsp.takes.quality import flaw_of
from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.outcome import Outcome

Source = Audio | Path | str
"""A take: a recording's path, or samples with their rate."""

CANDIDATES = 256
"""A new customer is compared with this many before them, which bounds an enrolment's cost."""


class UnusableError(Exception):
    """A take that cannot be judged, and so is neither a match nor a mismatch."""

    def __init__(self, flaw: str) -> None:
        self.outcome = Outcome("retry", flaw)


def samples_of(source: Source) -> Samples:
    if isinstance(source, Audio):
        if source.samples.ndim != 1 or not MIN_RATE <= source.rate <= MAX_RATE:
            raise InputError(f"an Audio is one row of samples, at {MIN_RATE} to {MAX_RATE} Hz")
        if source.samples.dtype.kind != "f" or not np.isfinite(source.samples).all():
            raise InputError("the samples of an Audio are finite floats, with full scale at 1")
        return source.at()
    if not isinstance(source, Path | str):
        raise InputError("a take is a path or an Audio(samples, rate): bare samples have no rate")
    try:
        return read_audio(Path(source)).at()
    except AudioError as error:
        raise InputError(str(error)) from None


def usable_take(engine: AnyEngine, samples: Samples) -> Any:
    """The engine's analysis of a take, or `UnusableError`."""
    if flaw := flaw_of(samples):
        raise UnusableError(flaw)
    try:
        return engine.analyse(samples)
    except NoSpeechError:
        raise UnusableError("not_speech") from None


def kinships(engine: AnyEngine, template: Any, others: Mapping[str, Any]) -> dict[str, float]:
    """The kinship with each of the others who may share a cohort with this template."""
    found = {customer: engine.kinship(template, other) for customer, other in others.items()}
    return {customer: kinship for customer, kinship in found.items() if kinship is not None}


def nearest(engine: AnyEngine, neighbours: Iterable[Neighbour[Any]]) -> list[Neighbour[Any]]:
    return sorted(neighbours, key=lambda neighbour: -neighbour.kinship)[: engine.cohort_size]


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
        return Outcome("accept", "match", score, thresholds.accept)
    if score >= thresholds.defer and len(takes) == 1:
        return Outcome("defer", "doubtful", score, thresholds.accept)
    return Outcome("reject", "mismatch", score, thresholds.accept)
