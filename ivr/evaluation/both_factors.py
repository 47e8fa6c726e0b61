"""Whole claims, made by pairing a speaker's trials of the phrase with those of their digits."""

from collections import defaultdict
from collections.abc import Iterator

from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import Match
from voiceline.ivr.evaluation.panel import Trial
from voiceline.ivr.evaluation.trials import RULED_OUT, Run, gates_of
from voiceline.ivr.settings import WITH_DIGITS, Settings
from voiceline.ivr.verification.decision import Tries, decide_voice
from voiceline.ivr.verification.thresholds import InForce, in_force, joint_threshold


def both_factors(phrases: Run, strings: Run, settings: Settings) -> Run:
    """First tries only. No take is used twice against one customer."""
    engine = engine_named(phrases.engine)
    thresholds = in_force(engine, settings), in_force(engine_named(strings.engine), settings)
    answers = defaultdict(list)
    for trial in reversed(strings.trials):
        answers[trial.customer, trial.speaker].append(trial)

    def trials() -> Iterator[Trial]:
        for phrase in phrases.trials:
            if left := answers[phrase.customer, phrase.speaker]:
                yield _both(phrase, left.pop(), *thresholds)

    scale = engine.name + WITH_DIGITS
    gates = gates_of(lambda each: joint_threshold(engine, each), settings, engine.name, scale)
    with_digits = {made.customer: made for made in strings.enrolments}
    enrolments = [
        made._replace(
            succeeded=made.succeeded and other.succeeded, refused=made.refused | other.refused
        )
        for made in phrases.enrolments
        if (other := with_digits.get(made.customer))
    ]
    return Run(scale, phrases.protocol, gates, enrolments, list(trials()))


def _both(phrase: Trial, string: Trial, for_phrase: InForce, for_digits: InForce) -> Trial:
    who = phrase.customer, phrase.speaker, f"{phrase.take} and {string.take}"
    if phrase.score is None or string.score is None:
        return Trial(*who, None, "retry", (phrase if phrase.score is None else string).reason)
    outcome = decide_voice(
        Tries(for_phrase, [Match(phrase.score)]),
        Tries(for_digits, [Match(string.score, string.words)]),
    )
    # A first try that only falls short of the threshold is deferred.
    score = RULED_OUT if outcome.decision == "reject" else outcome.score
    return Trial(*who, score, outcome.decision, outcome.reason, threshold=outcome.threshold)
