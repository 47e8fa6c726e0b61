"""Enrolment by telephone, with an operator's code: one function for each question of the call."""

import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.takes.reuse import Heard
from voiceline.dsp.takes.take import Take
from voiceline.ivr.dialogue.messages import Ask, Cue, Reply
from voiceline.ivr.dialogue.table import ENROLMENT_TAKES
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt, EnrolmentTake
from voiceline.ivr.verification.call_log import log_outcome
from voiceline.ivr.verification.engines import enrolling_engine
from voiceline.ivr.verification.enrolment import answers_of, fresh_take, keep, odd_one, prepare
from voiceline.ivr.verification.pin import is_weak
from voiceline.ivr.verification.restrictions import shut_out
from voiceline.ivr.verification.scoring import UnusableError
from voiceline.ivr.verification.settling import remember
from voiceline.store import customers
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction

CLOCK_SLACK = timedelta(minutes=5)  # between the nodes that issue and check a code

Answer = tuple[Attempt, Reply]


def check_code(home: Home, attempt: Attempt, ask: Ask, strings: tuple[str, ...]) -> Answer:
    """A wrong code counts towards a lock-out if there is a right one to guess.

    `strings` are the digits to ask for if it is right.
    """
    customer, now = attempt.customer, home.now()
    with home.store.writing() as tx:
        standing = customers.lock(tx, customer)
        code, barred = _open_code(tx, home, customer), _why_not(standing, now)
        if barred or not (code and secrets.compare_digest(code, ask.keyed)):
            against = standing if code and not barred else None
            attempt = lockout.count_failure(tx, attempt, against, now)
            # The log has the true reason, and the caller hears that the code was wrong.
            outcome = Outcome("retry", barred or Reason.WRONG_CODE)
            return attempt.with_outcome(outcome), Reply(Cue.RETRY, Reason.WRONG_CODE)
        customers.begin_enrolment(tx, customer)
    unsaid = strings if home.settings.challenge else ()
    return _go_on(_given(attempt, code=ask.keyed, unsaid=unsaid), Cue.PROCEED)


def keep_phrase(home: Home, attempt: Attempt, ask: Ask) -> Answer:
    engine, takes = enrolling_engine(home.settings, Factor.PHRASE), attempt.application.phrases
    attempt = attempt.with_verdict(takes=attempt.verdict.takes + 1)
    try:
        takes += (_remembered_take(home, attempt, engine, ask, takes),)
    except UnusableError as error:
        return _retry(attempt, error.reason)
    if len(takes) < ENROLMENT_TAKES:
        return _go_on(_given(attempt, phrases=takes), Cue.ANOTHER)
    answers = answers_of(engine, takes)
    if (odd := odd_one(engine, answers)) is not None:
        return _retry(_given(attempt, phrases=takes[:odd] + takes[odd + 1 :]), Reason.ODD_TAKE)
    return _next_stage(home, _given(attempt, phrases=answers))


def keep_digits(home: Home, attempt: Attempt, ask: Ask) -> Answer:
    engine, takes = enrolling_engine(home.settings, Factor.DIGITS), attempt.application.strings
    try:
        takes += (_remembered_take(home, attempt, engine, ask, takes),)
    except UnusableError as error:
        return _retry(attempt, error.reason)
    if unsaid := attempt.application.unsaid[1:]:
        return _go_on(_given(attempt, strings=takes, unsaid=unsaid), Cue.ANOTHER)
    answers = answers_of(engine, takes)
    if (odd := odd_one(engine, answers)) is not None:
        others, unsaid = takes[:odd] + takes[odd + 1 :], (takes[odd].digits,)
        return _retry(_given(attempt, strings=others, unsaid=unsaid), Reason.ODD_TAKE)
    return _next_stage(home, _given(attempt, strings=answers, unsaid=()))


def choose_pin(home: Home, attempt: Attempt, ask: Ask) -> Answer:
    if is_weak(ask.keyed, attempt.customer):
        return _retry(attempt, Reason.WEAK_PIN)
    return _go_on(_given(attempt, pin=ask.keyed), Cue.PROCEED)


def confirm_pin(home: Home, attempt: Attempt, ask: Ask) -> Answer:
    if ask.keyed != attempt.application.pin:
        return _retry(attempt, Reason.PINS_DIFFER)
    return _finish(home, attempt)


def _remembered_take(
    home: Home, attempt: Attempt, engine: AnyEngine, ask: Ask, earlier: tuple[EnrolmentTake, ...]
) -> EnrolmentTake:
    """It is remembered first, since a take that is dropped may still be the customer's voice."""
    said = Take(ask.samples)
    customer, heard = attempt.customer, Heard(said).fingerprint
    with home.store.writing() as tx:
        if customers.lock(tx, customer):
            remember(tx, customer, heard, Factor(engine.factor), "enrolment")
    return fresh_take(engine, said, heard, ask.digits, earlier)


def _next_stage(home: Home, attempt: Attempt) -> Answer:
    more = attempt.application.unsaid or home.settings.uses_pins
    return _go_on(attempt, Cue.PROCEED) if more else _finish(home, attempt)


def _finish(home: Home, attempt: Attempt) -> Answer:
    customer = attempt.customer
    enrolment = prepare(home, customer, attempt.application)
    with home.store.writing(alone=True) as tx:
        standing = customers.lock(tx, customer)
        # While the caller spoke they may have been suspended, or the code used or withdrawn.
        if standing and (why := shut_out(standing, home.now())):
            outcome, cue = Outcome("reject", why), Cue.FAILED
        elif standing and _open_code(tx, home, customer) == attempt.application.code:
            keep(tx, home, enrolment, "key press", attempt.verdict)
            outcome, cue = Outcome("enrolled", Reason.ENROLLED), Cue.ENROLLED
        else:
            outcome, cue = Outcome("reject", Reason.WRONG_CODE), Cue.FAILED
        attempt = log_outcome(tx, home, attempt, standing, outcome, last=True)
    return attempt, Reply(cue)


def _why_not(standing: Standing | None, now: datetime) -> Reason | None:
    """Why no code would let this ID enrol."""
    if standing is None:
        return Reason.UNKNOWN_CUSTOMER
    locked = lockout.is_locked(standing.locked_until, now)
    return shut_out(standing, now) or (Reason.LOCKED if locked else None)


def _open_code(tx: Transaction, home: Home, customer: str) -> str:
    """Empty if the customer has none that is good now."""
    code = customers.code(tx, customer)
    is_open = code and code.issued_at - CLOCK_SLACK <= home.now() < code.expires_at
    return code.digits if code and is_open else ""


def _given(attempt: Attempt, **parts: Any) -> Attempt:
    return replace(attempt, application=replace(attempt.application, **parts))


def _go_on(attempt: Attempt, cue: Cue) -> Answer:
    outcome = Outcome("incomplete", Reason.IN_PROGRESS)
    return attempt.with_outcome(outcome), Reply(cue, digits=_next_digits(attempt))


def _retry(attempt: Attempt, advice: Reason) -> Answer:
    advice = Reason.ODD_TAKE if advice is Reason.REUSED else advice  # which has no prompt
    reply = Reply(Cue.RETRY, advice, _next_digits(attempt))
    return attempt.with_outcome(Outcome("retry", advice)), reply


def _next_digits(attempt: Attempt) -> str:
    application = attempt.application
    phrase_is_done = len(application.phrases) == ENROLMENT_TAKES
    return application.unsaid[0] if phrase_is_done and application.unsaid else ""
