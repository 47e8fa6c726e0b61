"""What a run of trials shows. Rates are of the trials that got a score, unless they say not."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from voiceline.dsp.engines.base import Strictness
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.bootstrap import RULE_OF_THREE, Bootstrap, Estimate
from voiceline.ivr.evaluation.panel import Trial
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.trials import Run

HARDEST = 6


@dataclass(frozen=True)
class ErrorRates:
    false_accepts: Estimate
    false_rejects: Estimate


@dataclass(frozen=True)
class Setting(ErrorRates):
    """The errors of first takes at one threshold. A deferred take has not been accepted."""

    threshold: float


@dataclass(frozen=True)
class Failures:
    failed: int
    tried: int

    reasons: dict[str, int]
    """The number of takes refused for each."""


@dataclass(frozen=True)
class SpeakerErrors:
    name: str
    trials: int
    errors: int
    mean_score: float


@dataclass(frozen=True)
class Figures:
    engine: str
    method: Method

    strictness: Strictness | None
    """None if a number is in force."""

    speakers: int
    owner_trials: int
    stranger_trials: int
    equal_error_rate: Estimate
    min_dcf: Estimate
    in_force: Setting
    settings: dict[Strictness, Setting]

    whole_claims: ErrorRates | None
    """Of all trials in which a second take could follow a deferred or unusable one."""

    recommended: Setting | None
    """The lowest, from lenient up, at which all the interval of false accepts meets the target."""

    recommended_strictness: Strictness | None
    failures_to_enrol: Failures
    failures_to_acquire: Failures
    hardest_to_accept: list[SpeakerErrors]
    easiest_to_imitate: list[SpeakerErrors]
    best_impostors: list[SpeakerErrors]


def measure(run: Run, target: float) -> tuple[Figures, Bootstrap]:
    """`target` is the share of strangers that a recommended threshold may let in."""
    scored = [(trial, trial.score) for trial in run.trials if trial.score is not None]
    to_enrol, to_acquire = _failures(run)
    if not (scores := _bootstrap(run, scored)):
        refused = Counter(to_enrol.reasons) + Counter(to_acquire.reasons)
        raise InputError(
            f"{run.engine} scored no owner or no stranger: {to_enrol.failed} of {to_enrol.tried} "
            f"enrolments failed (takes refused: {tally(refused) or 'none'})"
        )

    gates, curve = run.gates, scores.curve
    eers, costs, cuts = scores.resample(
        lambda curve: (curve.equal_error_rate, curve.min_dcf, curve.threshold_for(target))
    )
    thresholds = [gates.in_force, *gates.named.values()]
    # Never below lenient: a corpus of one phrase cannot show that other words would get in.
    thresholds.append(
        max(math.ceil(1000 * scores.interval(cuts)[1]) / 1000, gates.named["lenient"])
    )
    in_force, *named, recommended = _settings(scores, thresholds)
    settings = dict(zip(gates.named, named, strict=True))
    safe = (name for name, setting in settings.items() if setting.false_accepts.high <= target)
    honest = run.protocol.method is not Method.RESUBSTITUTION
    advisable = honest and len(scores.strangers) * target >= RULE_OF_THREE

    owners = [(trial, score) for trial, score in scored if trial.by_owner]
    strangers = [(trial, score) for trial, score in scored if not trial.by_owner]
    figures = Figures(
        engine=run.engine,
        method=run.protocol.method,
        strictness=gates.strictness,
        speakers=scores.speakers,
        owner_trials=len(owners),
        stranger_trials=len(strangers),
        equal_error_rate=scores.estimate(curve.equal_error_rate, eers, len(owners)),
        min_dcf=scores.estimate(curve.min_dcf, costs, len(owners)),
        in_force=in_force,
        settings=settings,
        whole_claims=_whole_claims(run),
        recommended=recommended if advisable else None,
        recommended_strictness=next(safe, None) if advisable else None,
        failures_to_enrol=to_enrol,
        failures_to_acquire=to_acquire,
        hardest_to_accept=_hardest(owners, "customer"),
        easiest_to_imitate=_hardest(strangers, "customer"),
        best_impostors=_hardest(strangers, "speaker"),
    )
    return figures, scores


def tally(reasons: dict[str, int]) -> str:
    counts = Counter(reasons).most_common()
    return ", ".join(f"{count} {reason.replace('_', ' ')}" for reason, count in counts)


def _bootstrap(run: Run, scored: Sequence[tuple[Trial, float]]) -> Bootstrap | None:
    if len({trial.by_owner for trial, _ in scored}) < 2:
        return None
    return Bootstrap([(t.customer, t.speaker, score) for t, score in scored], run.protocol.seed)


def _settings(scores: Bootstrap, thresholds: Sequence[float]) -> Iterator[Setting]:
    for errors, threshold in zip(scores.errors(thresholds), thresholds, strict=True):
        yield Setting(*errors, threshold)


def _whole_claims(run: Run) -> ErrorRates | None:
    accepted = [(trial, trial.final == "accept") for trial in run.trials if trial.final]
    if not (decisions := _bootstrap(run, accepted)):
        return None
    [setting] = _settings(decisions, [True])
    return ErrorRates(setting.false_accepts, setting.false_rejects)


def _failures(run: Run) -> tuple[Failures, Failures]:
    """To enrol, and to acquire. A take counts once, however often it was used."""
    refused = {(e.customer, take): why for e in run.enrolments for take, why in e.refused.items()}
    failed = sum(not enrolment.succeeded for enrolment in run.enrolments)
    tested = {(trial.speaker, trial.take): trial for trial in run.trials}
    flaws = [trial.reason for trial in tested.values() if trial.score is None]
    return (
        Failures(failed, len(run.enrolments), dict(Counter(refused.values()))),
        Failures(len(flaws), len(tested), dict(Counter(flaws))),
    )


def _hardest(scored: Iterable[tuple[Trial, float]], role: str) -> list[SpeakerErrors]:
    """Those in this role with the most errors for their trials, then the nearest misses."""
    errors, scores, sign = Counter[str](), defaultdict(list), 1
    for trial, score in scored:
        name, sign = getattr(trial, role), 1 if trial.by_owner else -1
        errors[name] += (trial.decision == "accept") != trial.by_owner
        scores[name].append(score)
    speakers = (
        SpeakerErrors(name, len(own), errors[name], fmean(own)) for name, own in scores.items()
    )
    return sorted(speakers, key=lambda s: (-s.errors / s.trials, sign * s.mean_score))[:HARDEST]
