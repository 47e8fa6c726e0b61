"""Carries out a plan: enrols as `enrol` would, and judges each claim as `verify` would."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any, NamedTuple, get_args

from joblib import Parallel, delayed

from voiceline.dsp.engines import ENGINES, AnyEngine
from voiceline.dsp.engines.base import Strictness
from voiceline.ivr.evaluation.panel import Panel, Trial, TrialTake, enrolled
from voiceline.ivr.evaluation.plan import Fold, Protocol, plan
from voiceline.ivr.evaluation.takes import Progress, Speakers
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.scoring import answers_among
from voiceline.ivr.verification.thresholds import in_force

BATCH = 400
"""Trials that a worker is given at once."""

WORTH_PROCESSES = 2000
"""Trials. Threads start at once, but queue for the interpreter between kernels."""

RULED_OUT = -20.0
"""The score that ranks a trial which no threshold would accept, such as one of the wrong digits."""


class TrialEnrolment(NamedTuple):
    customer: str
    succeeded: bool

    refused: dict[str, str]
    """The takes that were not used, each with the reason."""


class Gates(NamedTuple):
    """The thresholds of a first take."""

    in_force: float
    named: dict[Strictness, float]

    strictness: Strictness | None
    """None if a number is in force."""


@dataclass(frozen=True)
class Run:
    engine: str
    protocol: Protocol
    gates: Gates
    enrolments: list[TrialEnrolment]
    trials: list[Trial]


class _Turn(NamedTuple):
    speaker: str
    take: TrialTake
    second: TrialTake | None
    claims: dict[str, Trial | None]
    """Each customer that the speaker claims to be, with that trial in an earlier run."""


def run_trials(
    engine: AnyEngine,
    speakers: Speakers,
    protocol: Protocol,
    settings: Settings,
    progress: Progress,
    earlier: Iterable[Trial] = (),
) -> Run:
    """`earlier` are the same trials under other thresholds, which saves scoring them again."""
    folds = plan({speaker: len(takes) for speaker, takes in speakers.items()}, protocol)
    total = sum(len(claim.customers) for fold in folds for claim in fold.claims)
    workers = _workers(engine.name, total)
    enrol = partial(delayed(enrol_all), engine, settings, protocol.fewest_takes)
    made_by_fold = workers(enrol(offers_of(fold, speakers)) for fold in folds)
    panels, enrolments = zip(*made_by_fold, strict=True)
    known = iter(earlier)
    batches = [
        delayed(_judge_all)(panel, batch)
        for panel, fold in zip(panels, folds, strict=True)
        for batch in _batches(fold, speakers, panel, known)
    ]
    trials: list[Trial] = []
    for done, judged in enumerate(workers(batches), 1):
        trials += judged
        progress(done, len(batches))
    # A speaker with fewer turns than the others is enrolled again from the same takes.
    distinct = {
        (enrolment.customer, *fold.enrolments[enrolment.customer]): enrolment
        for fold, made in zip(folds, enrolments, strict=True)
        for enrolment in made
    }
    gates = gates_of(lambda each: in_force(engine, each).alone[0].accept, settings, engine.name)
    return Run(engine.name, protocol, gates, list(distinct.values()), trials)


def offers_of(fold: Fold, speakers: Speakers) -> Speakers:
    """The takes that each customer gives to enrol from."""
    return {name: [speakers[name][n] for n in takes] for name, takes in fold.enrolments.items()}


def gates_of(threshold: Callable[[Settings], float], settings: Settings, *scales: str) -> Gates:
    """`scales` are those whose numbers move this threshold."""
    named = {each: threshold(Settings(strictness=each)) for each in get_args(Strictness)}
    numbered = settings.thresholds.keys() & scales
    return Gates(threshold(settings), named, None if numbered else settings.strictness)


def _workers(engine: str, trials: int) -> Parallel:
    """Another's engine stays in this process, since it may be one that no other could import."""
    each_core = partial(Parallel, n_jobs=-1, return_as="generator")
    if trials < WORTH_PROCESSES or engine not in ENGINES:
        return each_core(backend="threading")
    # These wait a few seconds for the next run, and do not import the user's script.
    start = {"initializer": _follow, "initargs": (os.getpid(),)}
    return each_core(backend="loky", max_nbytes=None, idle_worker_timeout=10, **start)


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive one that is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def enrol_all(
    engine: AnyEngine, settings: Settings, fewest: int, offers: Mapping[str, Sequence[TrialTake]]
) -> tuple[Panel, list[TrialEnrolment]]:
    """Like an operator, drop each take that is refused and try again while enough are left."""
    templates: dict[str, Any] = {}
    enrolments = []
    for customer, takes in offers.items():
        refused = {take.name: take.flaw for take in takes if take.flaw}
        kept = [take for take in takes if not take.flaw]
        while len(kept) >= min(fewest, len(takes)) and customer not in templates:
            analyses = answers_among(engine, [(t.sound, t.digits, t.analysis) for t in kept])
            if (odd := engine.odd_take(analyses)) is None:
                templates[customer] = enrolled(engine, analyses)
            else:
                refused[kept.pop(odd).name] = "odd_take"
        enrolments.append(TrialEnrolment(customer, customer in templates, refused))
    return Panel(engine, templates, settings), enrolments


def _batches(
    fold: Fold, speakers: Speakers, panel: Panel, earlier: Iterator[Trial]
) -> Iterator[list[_Turn]]:
    batch, size = [], 0
    for speaker, take, second, customers in fold.claims:
        takes = speakers[speaker]
        claims = {each: next(earlier, None) for each in customers if each in panel.templates}
        batch.append(_Turn(speaker, takes[take], None if second is None else takes[second], claims))
        if (size := size + len(claims)) >= BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _judge_all(panel: Panel, turns: Sequence[_Turn]) -> list[Trial]:
    return [
        _ranked(panel.trial(customer, take, speaker, second, earlier))
        for speaker, take, second, claims in turns
        for customer, earlier in claims.items()
    ]


def _ranked(trial: Trial) -> Trial:
    if trial.score is None or trial.words > 0:
        return trial
    return trial._replace(score=min(trial.score, RULED_OUT))
