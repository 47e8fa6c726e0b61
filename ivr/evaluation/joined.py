"""Whole claims, made by pairing a speaker's trials of the phrase with those of their digits."""

import math
from collections import defaultdict
from collections.abc import Iterator

from voiceline.dsp.engines import AnyEngine, engine_named
from voiceline.dsp.engines.digits import DigitsScore
from voiceline.ivr.evaluation.strings import BARRED
from voiceline.ivr.evaluation.trials import Run, Trial, gates_of
from voiceline.ivr.outcome import Outcome
from voiceline.ivr.settings import WITH_DIGITS
from voiceline.ivr.verification.deciding import decide_voice
from voiceline.ivr.verification.thresholds import Level, Tuned, joint_threshold


def joined(phrases: Run, strings: Run, level: Level) -> Run:
    """First tries only. No take is used twice against one customer."""
    engine = engine_named(phrases.engine)
    answers = defaultdict(list)
    for trial in reversed(strings.trials):
        answers[trial.customer, trial.speaker].append(trial)

    def trials() -> Iterator[Trial]:
        for phrase in phrases.trials:
            if left := answers[phrase.customer, phrase.speaker]:
                yield _both(engine, level, phrase, left.pop())

    scale = engine.name + WITH_DIGITS
    gates = gates_of(lambda each: joint_threshold(engine, each), level, engine.name, scale)
    with_digits = {made.customer: made for made in strings.enrolments}
    enrolments = [
        made._replace(
            succeeded=made.succeeded and other.succeeded, refused=made.refused | other.refused
        )
        for made in phrases.enrolments
        if (other := with_digits.get(made.customer))
    ]
    return Run(scale, phrases.protocol, gates, enrolments, list(trials()))


def _both(engine: AnyEngine, level: Level, phrase: Trial, string: Trial) -> Trial:
    who = phrase.customer, phrase.speaker, f"{phrase.take} and {string.take}"
    if phrase.score is None or string.score is None:
        return Trial(*who, None, "retry", (phrase if phrase.score is None else string).reason, None)
    scores, said = [phrase.score], [DigitsScore(string.score, string.score - BARRED)]

    def decided(level: Level) -> Outcome:
        return decide_voice(engine, level, scores, None, said)

    outcome = decided(level)
    at_best = decided(Tuned("standard", {engine.name + WITH_DIGITS: -math.inf}))
    score = outcome.score if at_best.decision == "accept" else BARRED
    return Trial(*who, score, outcome.decision, outcome.reason, None)
