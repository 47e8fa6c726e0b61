"""The dialogue's back end: it plans a call, answers the call's questions and logs its end."""

import logging
import time
from dataclasses import replace

from voiceline.dsp.takes.take import Take
from voiceline.ivr.dialogue.messages import Ask, Cue, Question, Reply
from voiceline.ivr.dialogue.table import Plan
from voiceline.ivr.errors import FaultError, as_fault
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.verification import call_log, enrolment_call
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.judging import judge_pin, with_take
from voiceline.ivr.verification.pin import keyed_once
from voiceline.ivr.verification.references import references
from voiceline.ivr.verification.settling import settle
from voiceline.store import calls, customers, pins
from voiceline.store.templates import other_phrase_in_use

log = logging.getLogger(__name__)

_ENROLMENT = {
    Question.KEEP_PHRASE: enrolment_call.keep_phrase,
    Question.KEEP_DIGITS: enrolment_call.keep_digits,
    Question.CHOOSE_PIN: enrolment_call.choose_pin,
    Question.CONFIRM_PIN: enrolment_call.confirm_pin,
}


class DialogueBackend:
    """Safe to share between threads."""

    def __init__(self, home: Home, circumstances: Circumstances | None = None) -> None:
        self.home = home
        self.circumstances = circumstances or Circumstances()

    def plan(self, languages: tuple[str, ...]) -> Plan:
        """How a call that begins now, in one of these languages, should go for every ID."""
        settings = self.home.settings
        phrase, *others = {settings.phrase_in(language) for language in languages}
        with as_fault(), self.home.store.reading() as tx:
            return Plan(
                challenge=settings.challenge,
                pin=pins.any_chosen(tx) if settings.pin is None else settings.pin,
                new_pin=settings.uses_pins,
                name_phrase=not others and not other_phrase_in_use(tx, phrase),
                languages=languages,
            )

    def screen(self, attempt: Attempt) -> Reply | None:
        """What ends a claim as soon as its ID is keyed, if anything does."""
        try:
            with as_fault(), self.home.store.reading() as tx:
                standing = customers.standing(tx, attempt.customer)
        except FaultError as error:
            log.error("call %s: %s", attempt.verdict.call, error)
            return Reply(Cue.FAULT)
        why = standing and self.circumstances.restriction(standing, self.home.now())
        return Reply(Cue.EXEMPT) if why is Reason.EXEMPT else None

    def answer(self, attempt: Attempt, ask: Ask) -> tuple[Attempt, Reply]:
        """Whatever goes wrong, the reply is a fault."""
        try:
            with as_fault():
                if ask.question is Question.CHECK_CODE:
                    strings = self.circumstances.draw_enrolment()
                    return enrolment_call.check_code(self.home, attempt, ask, strings)
                if ask.question in _ENROLMENT:
                    return _ENROLMENT[ask.question](self.home, attempt, ask)
                return self._judge(attempt, ask)
        except FaultError as error:
            log.error("call %s: %s", attempt.verdict.call, error)
            return attempt, Reply(Cue.FAULT)

    def close(self, attempt: Attempt, reason: Reason, recording: bytes | None = None) -> Attempt:
        with as_fault():
            return call_log.close(self.home, attempt, reason, recording)

    def note_transfer(self, attempt: Attempt, transfer: str) -> Attempt:
        """Add to a call's entry in the log how its transfer went."""
        attempt = attempt.with_verdict(transfer=transfer)
        if attempt.verdict.serial:
            with as_fault(), self.home.store.writing() as tx:
                calls.set_transfer(tx, attempt.verdict)
        return attempt

    def _judge(self, attempt: Attempt, ask: Ask) -> tuple[Attempt, Reply]:
        home, circumstances, began, flaw = self.home, self.circumstances, time.perf_counter(), None
        if ask.question is Question.JUDGE_PIN:
            right = judge_pin(home, attempt.customer, keyed_once(ask.keyed))
            attempt = replace(attempt, evidence=attempt.evidence.with_pin(right))
        else:
            factor = Factor.PHRASE if ask.question is Question.JUDGE_PHRASE else Factor.DIGITS
            with home.store.reading() as tx:
                [reference] = references(tx, home.settings, attempt.customer, factor)
            take = Take(ask.samples)
            attempt = with_take(home, circumstances, attempt, reference, take, ask.digits)
            flaw = attempt.evidence.takes[-1].flaw
        if home.settings.challenge and circumstances.requires_digits:
            attempt = replace(attempt, required=frozenset({Factor.DIGITS}))
        attempt = attempt.with_verdict(latency=time.perf_counter() - began)
        attempt = settle(home, circumstances, attempt, last=ask.last and not flaw)
        if attempt.verdict.accepted:
            return attempt, Reply(Cue.ACCEPT)
        return attempt, Reply(Cue.RETRY, flaw) if flaw else Reply(Cue.PROCEED)
