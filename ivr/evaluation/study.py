"""A whole evaluation: each engine by each method, and what a reader must be warned of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from voiceline.dsp.engines.base import Strictness
from voiceline.ivr.evaluation.bootstrap import Bootstrap
from voiceline.ivr.evaluation.figures import Figures, measure
from voiceline.ivr.evaluation.plan import Protocol
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.takes import Material, Progress, some
from voiceline.ivr.evaluation.trials import Trial, run_trials
from voiceline.ivr.verification.enrolment import FEWEST_TAKES

FEW_SPEAKERS = 20
FEW_ERRORS = 30
"""With this many, a rate is within about 30% of the truth at 90% confidence."""

NEAR_CHANCE = 0.3


class Result(NamedTuple):
    label: str
    figures: Figures
    scores: Bootstrap
    trials: list[Trial]


@dataclass(frozen=True)
class Study:
    source: str
    protocol: Protocol
    """Each result names its own method."""

    target: float
    results: list[Result]
    cautions: list[str]


def study(
    material: Material,
    protocols: Sequence[Protocol],
    strictness: Strictness,
    target: float,
    progress: Callable[[str], AbstractContextManager[Progress]],
) -> Study:
    """The protocols differ only in their method."""
    results = []
    for engine, speakers in material.by_engine.items():
        for protocol in protocols:
            plain = len(protocols) == 1 and protocol.method is not Method.RESUBSTITUTION
            label = engine if plain else f"{engine}, {protocol.method}"
            with progress(f"Judging with {label}") as advance:
                run = run_trials(engine, speakers, protocol, strictness, advance)
                results.append(Result(label, *measure(run, target), run.trials))
    cautions = [*material.cautions, *_cautions(material, protocols, results)]
    return Study(material.source, protocols[0], target, results, cautions)


def _cautions(
    material: Material, protocols: Sequence[Protocol], results: Sequence[Result]
) -> Iterator[str]:
    def those(worrying: Callable[[Figures], bool]) -> str:
        return ", ".join({r.figures.engine: None for r in results if worrying(r.figures)})

    protocol = protocols[0]
    if any(protocol.method is Method.RESUBSTITUTION for protocol in protocols):
        yield (
            "Resubstitution tests on the takes that it enrolled from. Its figures show that bias, "
            "and say nothing of real callers."
        )
    if (speakers := min(result.figures.speakers for result in results)) < FEW_SPEAKERS:
        yield (
            f"There are only {speakers} speakers. With fewer than {FEW_SPEAKERS}, cohorts are thin "
            "and even the intervals are rough."
        )
    if names := those(lambda f: f.equal_error_rate.value * f.owner_trials < FEW_ERRORS):
        yield (
            f"The equal error rate rests on fewer than {FEW_ERRORS} owners' errors ({names}), "
            "so go by its interval."
        )
    if names := those(lambda f: f.equal_error_rate.value > NEAR_CHANCE):
        yield f"Errors are near chance ({names}): check the labels, and that all say one phrase."
    if names := those(lambda f: f.failures_to_enrol.failed > 0):
        yield f"Some enrolments failed ({names}), and the error rates leave those owners out."
    everyone = (speaker for speakers in material.by_engine.values() for speaker in speakers.items())
    if brief := {name: None for name, takes in everyone if not protocol.can_enrol(len(takes))}:
        yield f"Only strangers, for want of {protocol.fewest_takes + 1} takes: {some([*brief])}."
    if protocol.takes < FEWEST_TAKES:
        yield f"The service itself enrols nobody from fewer than {FEWEST_TAKES} takes."
