"""From evidence to a decision, in pure functions that calls, `verify` and `score` all use."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from voiceline.dsp.engines import AnyDigits, AnyEngine, engine_named
from voiceline.dsp.engines.base import Neighbour, NoSpeechError, Thresholds
from voiceline.dsp.engines.digits import DigitsScore, digits_engine
from voiceline.dsp.engines.digits.fusion import joint
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import FaultError
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.evidence import Evidence
from voiceline.ivr.verification.idleness import has_expired
from voiceline.ivr.verification.thresholds import (
    Level,
    joint_threshold,
    level_of,
    thresholds_of,
    tuned,
)
from voiceline.store.customers import Standing

_MISSING = {Factor.DIGITS: Reason.DIGITS_REQUIRED, Factor.PIN: Reason.PIN_REQUIRED}


class UnusableError(Exception):
    """A take that cannot be judged, and so is neither a match nor a mismatch."""

    def __init__(self, flaw: str) -> None:
        self.outcome = Outcome("retry", Reason(flaw))


def usable_take(engine: AnyEngine | AnyDigits, take: Take) -> Any:
    """The engine's analysis of a take, or `UnusableError`."""
    if flaw := flaw_of(take):
        raise UnusableError(flaw)
    try:
        return engine.analyse_take(take)
    except NoSpeechError:
        raise UnusableError(Reason.NOT_SPEECH) from None


def finite(score: float, engine: AnyEngine | AnyDigits) -> float:
    if not math.isfinite(score):
        raise FaultError(f"the engine {engine.name} gave the score {score}")
    return float(score)


def decide(
    engine: AnyEngine,
    level: Level,
    template: Any,
    takes: Sequence[Any],
    cohort: Sequence[Neighbour[Any]],
) -> Outcome:
    """Score and decide on the phrase alone: one take, which may be deferred, or two together."""
    score = finite(engine.score(template, takes, cohort), engine)
    return _by_thresholds(score, thresholds_of(engine, level, len(takes)), len(takes))


def decide_voice(
    engine: AnyEngine,
    level: Level,
    phrase: Sequence[float],
    both_phrases: float | None,
    digits: Sequence[DigitsScore] = (),
) -> Outcome:
    """Decide from the scores of each try so far, and of the two takes of the phrase together."""
    by_phrase = _by_thresholds(phrase[0], thresholds_of(engine, level, 1), 1)
    if by_phrase.decision == "defer" and both_phrases is not None:
        by_phrase = _by_thresholds(both_phrases, thresholds_of(engine, level, 2), 2)
    if not digits:
        return by_phrase

    if engine.gives_log_odds:
        found = joint(phrase, both_phrases, digits, tuned(level).strictness)
        found = found._replace(threshold=joint_threshold(engine, level, len(digits)))
        outcome = Outcome("accept", Reason.MATCH, found.score, found.threshold, found.adapt)
        words_ok, voices_ok = found.words_ok, found.phrase_ok and found.digits_ok
        if found.score < found.threshold:
            outcome = replace(outcome, decision="defer", reason=Reason.DOUBTFUL)
    else:  # its scores cannot be added to those of the digits, so each must pass alone
        gates, said = thresholds_of(digits_engine(), level), digits[-1]
        outcome = replace(by_phrase, adapt=by_phrase.adapt and said.voice >= gates.adapt)
        words_ok, voices_ok = said.words > 0, said.voice >= gates.accept
    if not voices_ok or (outcome.decision == "defer" and len(digits) > 1):
        outcome = _rejected(outcome, Reason.MISMATCH)
    # Wrong words spoil the score of the digits, so it is the phrase that tells an owner's slip.
    if not words_ok:
        slip = by_phrase.decision != "reject"
        outcome = _rejected(outcome, Reason.WRONG_DIGITS if slip else Reason.MISMATCH)
    return replace(outcome, adapt=outcome.adapt and outcome.decision == "accept")


def decide_claim(
    evidence: Evidence,
    standing: Standing | None,
    settings: Settings,
    now: datetime,
    *,
    required: frozenset[Factor] = frozenset(),
    locked: bool,
    restricted: Reason | None,
) -> Outcome:
    """Decide on the latest try for which every factor is in."""
    flaws = [take.flaw for take in evidence.takes if take.flaw and not take.spare]
    if not evidence.usable(Factor.PHRASE):
        return Outcome("retry", flaws[-1])
    if standing is None:
        return Outcome("reject", Reason.UNKNOWN_CUSTOMER)
    if bar := _bar(evidence, standing, settings, now, locked=locked, restricted=restricted):
        return Outcome("reject", bar)

    factors = factors_of(standing, settings, required)
    if Factor.DIGITS in factors and not standing.has_digits:
        return Outcome("reject", Reason.NO_DIGITS)
    if Factor.PIN in factors and not standing.has_pin:
        return Outcome("reject", Reason.NO_PIN)
    given = tuple(factor for factor in factors if evidence.tries(factor))
    tries = min(evidence.tries(factor) for factor in factors)
    if tries:
        outcome = _decide_try(evidence, tries, factors, standing, level_of(settings))
    elif flaw := evidence.takes[-1].flaw:
        outcome = Outcome("retry", flaw)
    else:
        outcome = Outcome("incomplete", next(_MISSING[f] for f in factors if f not in given))
    if any(take.reused for factor in factors for take in evidence.usable(factor)):
        outcome = _rejected(outcome, Reason.REUSED)
    return replace(outcome, factors=given, adapt=outcome.adapt and tries == 1)


def factors_of(
    standing: Standing, settings: Settings, required: frozenset[Factor] = frozenset()
) -> tuple[Factor, ...]:
    """All that a customer must pass."""
    needs = {
        Factor.PHRASE: True,
        Factor.DIGITS: settings.challenge and standing.has_digits,
        Factor.PIN: standing.has_pin if settings.pin is None else settings.pin,
    }
    return tuple(factor for factor in Factor if needs[factor] or factor in required)


def _bar(
    evidence: Evidence,
    standing: Standing,
    settings: Settings,
    now: datetime,
    *,
    locked: bool,
    restricted: Reason | None,
) -> Reason | None:
    """Why nobody could be accepted under this ID, whatever they said."""
    if restricted:
        return restricted
    if standing.enrolled_at is None:
        return Reason.ENROLMENT_INCOMPLETE if standing.began_enrolment else Reason.NOT_ENROLLED
    if any(take.enrolled_at != standing.enrolled_at for take in evidence.takes):
        return Reason.NOT_ENROLLED  # judged against a voiceprint that has since been replaced
    if locked:
        return Reason.LOCKED
    return Reason.EXPIRED if has_expired(standing, settings, now) else None


def _decide_try(
    evidence: Evidence,
    tries: int,
    factors: Sequence[Factor],
    standing: Standing,
    level: Level,
) -> Outcome:
    strings = evidence.usable(Factor.DIGITS)[:tries] if Factor.DIGITS in factors else []
    if not all(take.digits for take in strings):
        return Outcome("reject", Reason.NO_CHALLENGE)
    phrases = [t.comparison for t in evidence.usable(Factor.PHRASE)[:tries] if t.comparison]
    digits = [take.comparison for take in strings if take.comparison]
    if len(phrases) < tries or len(digits) < len(strings) or not standing.engine:
        return Outcome("reject", Reason.MISMATCH)
    outcome = decide_voice(
        engine_named(standing.engine),
        level,
        [said.score for said in phrases],
        phrases[-1].with_earlier,
        [DigitsScore(said.score, said.words) for said in digits],
    )
    if outcome.decision != "reject":
        if digits and not digits[-1].like_owner:  # and so were never checked for reuse
            return _rejected(outcome, Reason.MISMATCH)
        if Factor.PIN in factors and not evidence.pins[tries - 1]:
            return _rejected(outcome, Reason.WRONG_PIN)
    return outcome


def _by_thresholds(score: float, thresholds: Thresholds, takes: int) -> Outcome:
    if score >= thresholds.accept:
        adapt = takes == 1 and score >= thresholds.adapt
        return Outcome("accept", Reason.MATCH, score, thresholds.accept, adapt)
    if score >= thresholds.defer and takes == 1:
        return Outcome("defer", Reason.DOUBTFUL, score, thresholds.accept)
    return Outcome("reject", Reason.MISMATCH, score, thresholds.accept)


def _rejected(outcome: Outcome, reason: Reason) -> Outcome:
    return replace(outcome, decision="reject", reason=reason, adapt=False)
