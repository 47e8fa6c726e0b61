"""Fit the check that a take says the whole phrase, and write dsp/engines/coverage.json.

python -m scripts.fit.coverage        # about a minute
"""

from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from scripts.fit.classic import save
from scripts.fit.regression import regress
from scripts.rigs.conditions import Condition, anywhere, field, quiet
from scripts.rigs.manner import real_call
from scripts.rigs.partial import WHOLE, real_calls, spliced
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.engines.coverage import FITTED, Coverage
from voiceline.dsp.engines.furui import Furui

ENGINES = Aligned, Furui

OWNERS_LOST, OWNERS_NOT_LEARNT_FROM = 0.006, 0.1
"""Shares of the whole takes that would be accepted, over lines of every kind."""

CONDITIONS = (
    Condition("whole, quiet", quiet),
    Condition("whole, field", field),
    Condition("whole, mixed", anywhere, (1, 2, 3, 5), one_line=False, shuffled=True),
    Condition("whole, days", real_call, (1, 3, 5), shuffled=True),
)


class Claim(NamedTuple):
    speaker: str
    kind: str
    stretches: np.ndarray
    accepted: bool
    """Whether it would be, at least with the help of a cohort."""


def claims_of(engine, owners):
    """Those that the engine would not reject outright without the check."""
    defer = engine.thresholds("lenient", 1).defer
    near = -1 if engine.gives_log_odds else engine.thresholds("standard", 1).accept
    for speaker, enrolment, claims in owners:
        template = engine.enrol([*map(engine.analyse, enrolment)])
        for kind, samples in claims:
            with suppress(NoSpeechError):
                take = engine.analyse(samples)
                if (score := engine.score(template, [take], [])) >= defer:
                    yield Claim(speaker, kind, engine.stretches(template, take), score > near)


def gather():
    """The claims of each engine."""
    groups = chain(real_calls(), *map(spliced, CONDITIONS))
    owners = [owner for group in groups for owner in group]
    return {kind: list(claims_of(kind(coverage=None), owners)) for kind in ENGINES}


def fit(claims):
    _, kinds, stretches, accepted = map(np.array, zip(*claims, strict=True))
    whole = kinds == WHOLE
    # Other words in place of half the phrase seldom come near, and are the hardest to tell.
    weight = np.where(accepted, 1, 0.2) * np.where(np.char.count(kinds, "half"), 3, 1)
    weights = regress(np.c_[stretches, np.ones(len(claims))], whole, weight, ridge=1e-4)[:-1]
    levels = np.quantile(
        stretches[whole & accepted] @ weights, [OWNERS_LOST, OWNERS_NOT_LEARNT_FROM]
    )
    return Coverage(weights.tolist(), *levels.tolist())


if __name__ == "__main__":
    save({kind.name: fit(claims) for kind, claims in gather().items()}, FITTED)
