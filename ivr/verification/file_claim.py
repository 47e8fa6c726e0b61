"""A claim made with recordings, which brings all of its factors at once."""

import time
from contextlib import suppress
from dataclasses import replace

from voiceline.dsp.audio import Samples
from voiceline.ivr.errors import FaultError, as_fault
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.outcome import Factor, Reason
from voiceline.ivr.verification import call_log
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.challenges import digits_of
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.decision import decide_alone
from voiceline.ivr.verification.judging import judge_pin, with_take
from voiceline.ivr.verification.pin import checked_pin
from voiceline.ivr.verification.references import references
from voiceline.ivr.verification.settling import settle
from voiceline.store import challenges

_NOW = Circumstances()


def claim_with_files(
    home: Home,
    line: str,
    customer: str,
    phrase: Samples,
    spare: Samples | None,
    digits: Samples | None,
    pin: str | None,
) -> Attempt:
    """Whatever is given is checked, so a factor that the customer never enrolled is a refusal."""
    given = {Factor.DIGITS: digits, Factor.PIN: pin if pin is None else checked_pin(pin)}
    required = frozenset(factor for factor, value in given.items() if value is not None)
    unjudged = replace(Attempt.begin(home, line, customer=checked_id(customer)), required=required)
    try:
        with as_fault():
            began = time.perf_counter()
            spoken = [Factor.PHRASE] if digits is None else [Factor.PHRASE, Factor.DIGITS]
            with home.store.reading() as tx:
                of_phrase, *of_digits = references(tx, home.settings, customer, *spoken)
                challenge = challenges.find(tx, customer)
            attempt = replace(unjudged, challenge=challenge)
            attempt = with_take(home, _NOW, attempt, of_phrase, phrase)
            if spare is not None:
                unused = not _wants_more(attempt)
                attempt = with_take(home, _NOW, attempt, of_phrase, spare, spare=unused)
            if digits is not None:
                asked = digits_of(challenge, home.now())
                attempt = with_take(home, _NOW, attempt, of_digits[0], digits, asked)
            if pin is not None:  # the one PIN goes with either take of the phrase
                pins = (judge_pin(home, customer, pin),) * attempt.evidence.tries(Factor.PHRASE)
                attempt = replace(attempt, evidence=replace(attempt.evidence, pins=pins))
            attempt = attempt.with_verdict(latency=time.perf_counter() - began)
            return settle(home, _NOW, attempt, last=True)
    except FaultError:
        with suppress(FaultError), as_fault():
            call_log.close(home, unjudged, Reason.FAULT)
        raise


def _wants_more(attempt: Attempt) -> bool:
    first = attempt.evidence.takes[0]
    said = first.comparison
    doubtful = said and decide_alone(said.thresholds, said.match).decision == "defer"
    return bool(first.flaw or doubtful)
