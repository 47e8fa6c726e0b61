"""Settling a claim: its count, log entry, fingerprints and adaptation, in one transaction."""

from dataclasses import replace

from voiceline.dsp.takes.reuse import heard_within
from voiceline.dsp.takes.take import Take
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.call_log import log_outcome
from voiceline.ivr.verification.challenges import LIFE
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.decision import decide_claim
from voiceline.ivr.verification.evidence import Evidence, JudgedTake
from voiceline.ivr.verification.idleness import last_used
from voiceline.ivr.verification.judging import is_recording
from voiceline.ivr.verification.templates import table_of, voiceprint_of
from voiceline.store import challenges, customers, fingerprints
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Kind

REMEMBERED: dict[Kind, int] = {"enrolment": 40, "owner": 100, "retry": 40, "other": 20}
"""Of each factor, for each customer. They are kept apart so that junk cannot push the rest out."""


def settle(home: Home, circumstances: Circumstances, attempt: Attempt, *, last: bool) -> Attempt:
    """Decide on the evidence so far, against the store as it is now.

    With `last`, the caller will give no more. Until it is accepted a claim stands as a failure,
    before the caller hears anything, so that no hang-up or crash gains a free try.
    """
    customer, now = attempt.customer, home.now()
    with home.store.writing() as tx:
        standing = customers.lock(tx, customer)
        takes = attempt.evidence.takes
        new = takes[attempt.remembered :]
        if standing and any(take.last_fingerprint != standing.last_fingerprint for take in new):
            new = tuple(_checked_again(tx, customer, take) for take in new)
        challenge = attempt.challenge
        if challenge and challenge != challenges.find(tx, customer):  # another claim has used it
            new, challenge = tuple(replace(take, digits="") for take in new), None
        evidence = replace(attempt.evidence, takes=takes[: attempt.remembered] + new)
        # A claim that has been counted is seen through, even if its own count began a lock-out.
        locked, excused = attempt.locked, False
        if standing and not attempt.counted:
            # Digits drawn during a lock-out are not kept, and may be answered after it has ended.
            unasked = any(not take.digits for take in evidence.usable(Factor.DIGITS))
            locked = circumstances.is_locked(standing, now)
            excused = unasked and not locked and circumstances.is_locked(standing, now - LIFE)
            locked = locked or excused
        restricted = attempt.restricted
        if standing and not restricted:
            restricted = circumstances.restriction(standing, now)
        outcome = decide_claim(
            evidence,
            standing,
            home.settings,
            now,
            required=attempt.required,
            locked=locked,
            restricted=restricted,
        )

        accepted = outcome.decision == "accept"
        if standing and accepted:
            lockout.clear(tx, customer, accepted_at=max(now, last_used(standing, now)))
            if outcome.adapt and home.settings.adapt:
                _adapt(tx, customer, evidence, outcome)
        elif outcome.decision != "retry" and not attempt.counted:
            against = None if restricted or excused else standing
            attempt = lockout.count_failure(tx, attempt, against, now)
        if challenge:
            challenges.delete(tx, customer)

        attempt = replace(
            attempt, evidence=evidence, remembered=len(takes), locked=locked, restricted=restricted
        )
        last = not attempt.awaits_command if accepted else last
        attempt = log_outcome(tx, home, attempt, standing, outcome, last=last)
        for take in new if standing and standing.exempt != "declined" else ():
            if take.flaw is not Reason.SILENT:
                fresh = take.comparison and take.comparison.like_owner and not take.reused
                kind: Kind = "owner" if fresh else "other"
                remember(tx, customer, take.fingerprint, take.factor, kind, attempt.verdict.serial)
    return attempt


def remember(
    tx: Transaction, customer: str, data: bytes, factor: Factor, kind: Kind, call: int | None = None
) -> None:
    keep = REMEMBERED[kind]
    fingerprints.add(tx, customer, data, call=call, factor=factor.value, kind=kind, keep=keep)


def _checked_again(tx: Transaction, customer: str, take: JudgedTake) -> JudgedTake:
    """Against the takes that other claims have settled since this one was judged."""
    if take.flaw or take.reused or not (take.comparison and take.comparison.like_owner):
        return take
    since = fingerprints.of(tx, customer, take.factor.value, after=take.last_fingerprint)
    earlier = [old.data for old in since]
    if since and is_recording(heard_within(Take(take.samples), take.stretches), earlier):
        return replace(take, reused=True)
    return take


def _adapt(tx: Transaction, customer: str, evidence: Evidence, outcome: Outcome) -> None:
    for factor in Factor.PHRASE, Factor.DIGITS:
        if factor in outcome.factors and (said := evidence.usable(factor)[0].comparison):
            template = said.engine.adapt(said.template, said.analysis, said.cohort)
            table_of(said.engine).update(tx, voiceprint_of(customer, said.engine, template))
