"""Where every claim is decided, in pure functions of the evidence, thresholds and standing.

From the top: `decide_claim` applies the rules about the customer and the factors, `decide_voice`
weighs the phrase with the digits, and `decide_alone` holds one score to its thresholds.
Measurements, which have no customers, begin at one of the last two.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from voiceline.dsp.engines.base import Match
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.evidence import Comparison, Evidence
from voiceline.ivr.verification.idleness import has_expired
from voiceline.ivr.verification.thresholds import InForce
from voiceline.store.customers import Standing

_MISSING = {Factor.DIGITS: Reason.DIGITS_REQUIRED, Factor.PIN: Reason.PIN_REQUIRED}

_ADAPT = 7.0  # what phrase and digits must each score before the templates may change

_WEIGHT = 0.9  # of their sum: under 1, since the two share a voice, a day and a line

_FRESH_START = 1.0  # what it costs for the second phrase to be judged without a spoilt first

# Some owners run their digits together, and so narrowly fail the words at both tries. A recording
# gains little, since hardly any of the possible prompts is so nearly what it holds.
_LAST_CHANCE = 2.5


class Tries(NamedTuple):
    """What one engine has found of a claim so far."""

    thresholds: InForce
    matches: Sequence[Match]

    together: float | None = None
    """The score of two takes of the phrase as one."""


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
        outcome = _decide_try(evidence, tries, factors)
    elif (last := evidence.takes[-1]).flaw and not last.spare:
        outcome = Outcome("retry", last.flaw)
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


def _decide_try(evidence: Evidence, tries: int, factors: Sequence[Factor]) -> Outcome:
    strings = evidence.usable(Factor.DIGITS)[:tries] if Factor.DIGITS in factors else []
    if not all(take.digits for take in strings):
        return Outcome("reject", Reason.NO_CHALLENGE)
    phrases = [t.comparison for t in evidence.usable(Factor.PHRASE)[:tries] if t.comparison]
    digits = [take.comparison for take in strings if take.comparison]
    if len(phrases) < tries or len(digits) < len(strings):
        return Outcome("reject", Reason.MISMATCH)
    outcome = decide_voice(_tries_of(phrases), _tries_of(digits) if digits else None)
    if outcome.decision != "reject":
        if digits and not digits[-1].like_owner:  # and so were never checked for reuse
            return _rejected(outcome, Reason.MISMATCH)
        if Factor.PIN in factors and not evidence.pins[tries - 1]:
            return _rejected(outcome, Reason.WRONG_PIN)
    return outcome


def _tries_of(said: Sequence[Comparison]) -> Tries:
    return Tries(said[-1].thresholds, [each.match for each in said], said[-1].with_earlier)


def decide_voice(phrase: Tries, digits: Tries | None = None) -> Outcome:
    """Decide on the phrase, with the digits if there are any."""
    by_phrase = decide_alone(phrase.thresholds, phrase.matches[0])
    if by_phrase.decision == "defer" and phrase.together is not None:
        by_phrase = decide_alone(phrase.thresholds, Match(phrase.together), takes=2)
    if digits is None:
        return by_phrase

    last, second_try = digits.matches[-1], len(digits.matches) > 1
    if phrase.thresholds.joint and digits.thresholds.joint:
        outcome = _by_sum(phrase, digits, phrase.thresholds.joint[second_try])
        right_words = last.words > (-_LAST_CHANCE if second_try else 0)
    else:  # the scores cannot be added, so each must pass alone
        by_digits = decide_alone(digits.thresholds, last)
        outcome = replace(by_phrase, adapt=by_phrase.adapt and by_digits.adapt)
        outcome = outcome if by_digits else _rejected(outcome, Reason.MISMATCH)
        right_words = last.words > 0
    if not right_words:
        # Wrong words spoil the voice's score and a wrong voice the words', so blame the worse.
        slip = by_phrase.decision != "reject" and last.words < last.score
        return _rejected(outcome, Reason.WRONG_DIGITS if slip else Reason.MISMATCH)
    return without_deferral(outcome) if second_try else outcome


def _by_sum(phrase: Tries, digits: Tries, threshold: float) -> Outcome:
    """An earlier try's digits count only if their words were right."""
    by_phrase = phrase.matches[-1].score
    if phrase.together is not None:
        by_phrase = max(phrase.together, by_phrase - _FRESH_START)
    *earlier, last = digits.matches
    by_digits = fmean([said.score for said in earlier if said.words > 0] + [last.score])
    score = _WEIGHT * (by_phrase + by_digits)
    # Each must favour the owner by itself. Other words, or part of the phrase, score 0 at most.
    if not (by_phrase > 0 and by_digits > 0):
        return Outcome("reject", Reason.MISMATCH, score, threshold)
    if score >= threshold:
        adapt = not earlier and min(by_phrase, by_digits) >= _ADAPT
        return Outcome("accept", Reason.MATCH, score, threshold, adapt)
    return Outcome("defer", Reason.DOUBTFUL, score, threshold)


def decide_alone(thresholds: InForce, match: Match, takes: int = 1) -> Outcome:
    """Decide on the phrase or the digits alone. Only a first take may be deferred, or adapt."""
    score, first, (defer, accept, adapt) = match.score, takes == 1, thresholds.alone[takes > 1]
    if not match.words > 0:
        reason = Reason.WRONG_DIGITS if score >= accept else Reason.MISMATCH
        return Outcome("reject", reason, score, accept)
    if score >= accept:
        return Outcome("accept", Reason.MATCH, score, accept, first and score >= adapt)
    if score >= defer and first:
        return Outcome("defer", Reason.DOUBTFUL, score, accept)
    return Outcome("reject", Reason.MISMATCH, score, accept)


def without_deferral(outcome: Outcome) -> Outcome:
    """Where no other try can follow, doubt is a rejection."""
    return _rejected(outcome, Reason.MISMATCH) if outcome.decision == "defer" else outcome


def _rejected(outcome: Outcome, reason: Reason) -> Outcome:
    return replace(outcome, decision="reject", reason=reason, adapt=False)
