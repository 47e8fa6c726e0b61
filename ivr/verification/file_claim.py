"""A claim made with recordings, which brings all of its factors at once."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from voiceline.dsp.audio import Samples
from voiceline.dsp.takes.quality import flaw_of
from voiceline.dsp.takes.take import Take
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
from voiceline.ivr.verification.retries import excusing, new_takes, settle_retry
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
    attempt = replace(Attempt.begin(home, line, customer=checked_id(customer)), required=required)
    try:
        with as_fault():
            phrases = [Take(samples) for samples in (phrase, spare) if samples is not None]
            return _claim(home, attempt, phrases, None if digits is None else Take(digits), pin)
    except FaultError:
        with suppress(FaultError), as_fault():
            call_log.close(home, attempt, Reason.FAULT)
        raise


def _claim(
    home: Home, attempt: Attempt, phrases: Sequence[Take], digits: Take | None, pin: str | None
) -> Attempt:
    began, customer = time.perf_counter(), attempt.customer
    spoken = [Factor.PHRASE, Factor.DIGITS] if digits else [Factor.PHRASE]
    with home.store.reading() as tx:
        of_phrase, *of_digits = references(tx, home.settings, customer, *spoken)
        challenge = challenges.find(tx, customer)
    attempt = replace(attempt, challenge=challenge)
    given = [(of_phrase, take, "") for take in phrases]
    if digits:
        given.append((of_digits[0], digits, digits_of(challenge, home.now())))

    if unusable := _unusable(phrases, digits):
        (factor, flaw), new = unusable, new_takes(home, given)
        takes = len(phrases) if phrases[0].once(flaw_of) else 1
        latency = time.perf_counter() - began
        attempt = attempt.with_verdict(unusable=factor.value, takes=takes, latency=latency)
        return settle_retry(home, attempt, flaw, new)

    for reference, take, asked in given:
        unused = take in phrases[1:] and (bool(take.once(flaw_of)) or not _wants_more(attempt))
        reference = excusing(reference, take, challenge if digits else None)
        attempt = with_take(home, _NOW, attempt, reference, take, asked, spare=unused)
    if pin is not None:  # the one PIN goes with either take of the phrase
        pins = (judge_pin(home, customer, pin),) * attempt.evidence.tries(Factor.PHRASE)
        attempt = replace(attempt, evidence=replace(attempt.evidence, pins=pins))
    return settle(home, _NOW, attempt.with_verdict(latency=time.perf_counter() - began), last=True)


def _unusable(phrases: Sequence[Take], digits: Take | None) -> tuple[Factor, Reason] | None:
    """The first factor that has no take fit to be judged, and the flaw in its last one."""
    for factor, takes in (Factor.PHRASE, phrases), (Factor.DIGITS, [digits] if digits else []):
        flaws = [Reason(flaw) for take in takes if (flaw := take.once(flaw_of))]
        if takes and len(flaws) == len(takes):
            return factor, flaws[-1]
    return None


def _wants_more(attempt: Attempt) -> bool:
    first = attempt.evidence.takes[0]
    said = first.comparison
    doubtful = said and decide_alone(said.thresholds, said.match).decision == "defer"
    return bool(first.flaw or doubtful)
