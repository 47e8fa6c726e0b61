"""A whole evaluation: each engine by each method, and what a reader must be warned of."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Strictness
from voiceline.ivr.dialogue.table import ENROLMENT_TAKES
from voiceline.ivr.evaluation.bootstrap import Bootstrap
from voiceline.ivr.evaluation.both_factors import both_factors
from voiceline.ivr.evaluation.figures import Figures, measure
from voiceline.ivr.evaluation.panel import Trial
from voiceline.ivr.evaluation.plan import Protocol
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.takes import Material, Progress, from_corpus, some
from voiceline.ivr.evaluation.trials import Run, run_trials
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.engines import engines_for
from voiceline.ivr.verification.enrolment import FEWEST_TAKES

FEW_SPEAKERS = 20
FEW_ERRORS = 30
"""With this many, a rate is within about 30% of the truth at 90% confidence."""

NEAR_CHANCE = 0.3

Bars = Callable[[str], AbstractContextManager[Progress]]


class EngineResult(NamedTuple):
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
    results: list[EngineResult]
    cautions: list[str]

    strictness: Strictness
    thresholds: dict[str, float]
    """Those that were numbered. With the strictness, they let `explain` judge a trial again."""


def no_progress(done: int, total: int) -> None:
    pass


def no_bars(description: str) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


def evaluate(corpus: Path | str, settings: Settings, *, false_accepts: float = 0.01) -> Study:
    """Measure the engine of these settings on a corpus, as the command does by default."""
    material = from_corpus(Path(corpus), engines_for(settings), no_progress)
    return study(material, [Protocol(usual_method(material))], settings, false_accepts)


def usual_method(material: Material, takes: int = ENROLMENT_TAKES) -> Method:
    """Hold-out, unless most owners have no takes to spare, when rotation tests every one."""
    phrases = (material.by_engine[engine.name] for engine in material.judging("phrase"))
    counts = [len(own) for speakers in phrases for own in speakers.values() if len(own) > 1]
    scarce = 2 * sum(count <= takes for count in counts) > len(counts)
    return Method.ROTATION if scarce else Method.HOLD_OUT


def study(
    material: Material,
    protocols: Sequence[Protocol],
    settings: Settings,
    target: float,
    progress: Bars = no_bars,
    earlier: Study | None = None,
) -> Study:
    """The protocols differ only in their method. `earlier` differed only in its thresholds."""
    known = {result.label: result.trials for result in earlier.results} if earlier else {}

    def labelled(engine: str, protocol: Protocol) -> str:
        plain = len(protocols) == 1 and protocol.method is not Method.RESUBSTITUTION
        return engine if plain else f"{engine}, {protocol.method}"

    def judged(engine: AnyEngine, protocol: Protocol) -> Run:
        label, speakers = labelled(engine.name, protocol), material.by_engine[engine.name]
        with progress(f"Judging with {label}") as advance:
            return run_trials(engine, speakers, protocol, settings, advance, known.get(label, ()))

    phrases = [
        (e, judged(e, protocol)) for e in material.judging("phrase") for protocol in protocols
    ]
    runs = [run for _, run in phrases]
    for digits in material.judging("digits"):
        strings = judged(digits, protocols[0].for_digits())
        both = (
            both_factors(run, strings, settings)
            for engine, run in phrases
            if engine.digits_engine == digits.name
            and engine.gives_log_odds
            and digits.gives_log_odds
        )
        runs += [strings, *(run for run in both if len({t.by_owner for t in run.trials}) == 2)]
    results = [
        EngineResult(labelled(run.engine, run.protocol), *measure(run, target), run.trials)
        for run in runs
    ]
    cautions = [*material.cautions, *_cautions(material, protocols, results)]
    in_force = settings.strictness, settings.thresholds
    return Study(material.source, protocols[0], target, results, cautions, *in_force)


def _cautions(
    material: Material, protocols: Sequence[Protocol], results: Sequence[EngineResult]
) -> Iterator[str]:
    def those(worrying: Callable[[Figures], bool]) -> str:
        return ", ".join({r.figures.engine: None for r in results if worrying(r.figures)})

    protocol = protocols[0]
    if any(protocol.method is Method.RESUBSTITUTION for protocol in protocols):
        yield (
            "Resubstitution tests on the takes that it enrolled from. Its figures show that bias, "
            "and say nothing of real callers."
        )
    counts = {result.figures.engine: result.figures.speakers for result in results}
    for speakers in sorted({count for count in counts.values() if count < FEW_SPEAKERS}):
        names = ", ".join(engine for engine, count in counts.items() if count == speakers)
        yield (
            f"There are only {speakers} speakers ({names}). With fewer than {FEW_SPEAKERS}, each "
            "has few similar voices to be compared with, and even the intervals are rough."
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
    engines_of = defaultdict(list)
    for engine, caution in _of_few_takes(material, protocol):
        engines_of[caution].append(engine)
    for caution, engines in engines_of.items():
        yield f"With {', '.join(engines)}: {caution}"


def _of_few_takes(material: Material, protocol: Protocol) -> Iterator[tuple[str, str]]:
    for_digits = {engine.name for engine in material.judging("digits")}
    for engine, speakers in material.by_engine.items():
        own, kind = (
            (protocol.for_digits(), "strings") if engine in for_digits else (protocol, "takes")
        )
        if brief := [name for name, takes in speakers.items() if not own.can_enrol(len(takes))]:
            few = f"fewer than {own.owners_need} {kind}"
            yield engine, f"these speakers have {few}, so they are only strangers: {some(brief)}."
        enrolling = (min(len(takes) - 1, own.takes) for takes in speakers.values())
        if engine not in for_digits and (
            thin := sum(0 < count < FEWEST_TAKES for count in enrolling)
        ):
            why = "--takes says so" if own.takes < FEWEST_TAKES else "it holds one out to test"
            caution = (
                f"the evaluation enrols {thin} of the owners from fewer than {FEWEST_TAKES} takes, "
                f"because {why}. The service never uses so few, so its error rates should be lower."
            )
            yield engine, caution
