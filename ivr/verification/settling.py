"""Settling an attempt: its count, log entry, fingerprints and adaptation, in one transaction."""

from dataclasses import replace

from voiceline.dsp.takes.reuse import Heard
from voiceline.dsp.takes.take import Take
from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.deciding import decide_claim
from voiceline.ivr.verification.evidence import Evidence, JudgedTake
from voiceline.ivr.verification.idleness import last_used
from voiceline.ivr.verification.judging import Circumstances, is_recording
from voiceline.ivr.verification.templates import voiceprint_of
from voiceline.store import audit, calls, customers, fingerprints, recordings
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Kind
from voiceline.store.outbox import outbox
from voiceline.store.templates import digit_templates, voiceprints

REMEMBERED: dict[Kind, int] = {"enrolment": 40, "owner": 100, "other": 20}
"""Of each factor, for each customer. They are kept apart so that junk cannot push the rest out."""

_CLEARING = Reason.MATCH, Reason.ENROLLED, Reason.ENTRY_REFUSED, Reason.COMMAND_FAILED
"""The reasons of attempts that passed, and so have cleared any lock-out."""


def settle(home: Home, circumstances: Circumstances, attempt: Attempt, *, last: bool) -> Attempt:
    """Decide on the evidence so far, against the store as it is now.

    With `last`, the caller will give no more. Until it is accepted a claim stands as a failure,
    before the caller hears anything, so that no hang-up or crash gains a free try.
    """
    customer, now = attempt.verdict.customer or "", home.now()
    with home.store.writing() as tx:
        standing = customers.hold(tx, customer)
        takes = attempt.evidence.takes
        new = tuple(_checked_again(tx, customer, take) for take in takes[attempt.remembered :])
        evidence = replace(attempt.evidence, takes=takes[: attempt.remembered] + new)
        # A claim that has been counted is seen through, even if its own count began a lock-out.
        locked = attempt.locked
        if standing and not attempt.counted:
            locked = circumstances.is_locked(standing, now)
        restricted = attempt.restricted
        if standing and not restricted:
            restricted = circumstances.restriction(standing, now)
        outcome = decide_claim(
            evidence, standing, home.settings, now, locked=locked, restricted=restricted
        )

        accepted = outcome.decision == "accept"
        if standing and accepted:
            lockout.clear(tx, customer, accepted_at=max(now, last_used(standing, now)))
            if outcome.adapt and home.settings.adapt:
                _adapt(tx, customer, evidence, outcome)
        elif standing and outcome.decision != "retry" and not (attempt.counted or restricted):
            attempt = count_failure(tx, home, attempt, standing)

        attempt = replace(
            attempt, evidence=evidence, remembered=len(takes), locked=locked, restricted=restricted
        )
        last = not attempt.awaits_command if accepted else last
        attempt = log_outcome(tx, home, attempt, standing, outcome, last=last)
        for take in new if standing else ():
            if take.flaw is not Reason.SILENT:
                fresh = take.comparison and take.comparison.like_owner and not take.reused
                kind: Kind = "owner" if fresh else "other"
                remember(tx, customer, take.fingerprint, take.factor, kind, attempt.verdict.serial)
    return attempt


def close(home: Home, attempt: Attempt, reason: Reason, recording: bytes | None = None) -> Attempt:
    """Log a call that is over, unless its verdict has been. `reason` is why it ended."""
    customer, now = attempt.verdict.customer or "", home.now()
    with home.store.writing() as tx:
        standing = customers.hold(tx, customer)
        if not attempt.settled:
            if standing and _walked_out(attempt, reason):
                attempt = count_failure(tx, home, attempt, standing)
            outcome = _parting_outcome(attempt, reason)
            attempt = log_outcome(tx, home, attempt, standing, outcome, last=True)
        if recording and standing and attempt.verdict.serial:
            recordings.add(tx, attempt.verdict.serial, customer, recording, now)
    return attempt


def count_failure(tx: Transaction, home: Home, attempt: Attempt, standing: Standing) -> Attempt:
    locked_out = lockout.count_failure(tx, attempt.verdict.customer or "", standing, home.now())
    return replace(attempt, counted=True, locked_out=attempt.locked_out or locked_out)


def log_outcome(
    tx: Transaction,
    home: Home,
    attempt: Attempt,
    standing: Standing | None,
    outcome: Outcome,
    *,
    last: bool,
) -> Attempt:
    """Write the attempt's entry in the call log. The last word is announced, with any alert."""
    attempt, customer = attempt.with_outcome(outcome), attempt.verdict.customer
    if customer and not standing and audit.happened_since(tx, "delete", customer, attempt.began):
        attempt = attempt.with_verdict(customer=None, caller_id=None)
    serial = calls.save(tx, attempt.verdict)
    if last and home.settings.webhook and home.settings.webhook.url:
        outbox.add(tx, serial, home.now())
    if last and attempt.locked_out and outcome.reason not in _CLEARING:
        raise_alert(home, AlertKind.LOCK_OUT, "an ID was locked out", attempt.verdict, tx)
    if last and outcome.reason is Reason.REUSED:
        detail = "a recording of an earlier take was played"
        raise_alert(home, AlertKind.REUSED_RECORDING, detail, attempt.verdict, tx)
    return replace(attempt.with_verdict(serial=serial), settled=last)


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
    if since and is_recording(Heard(Take(take.samples)), [old.data for old in since]):
        return replace(take, reused=True)
    return take


def _adapt(tx: Transaction, customer: str, evidence: Evidence, outcome: Outcome) -> None:
    if phrase := evidence.usable(Factor.PHRASE)[0].comparison:
        template = phrase.engine.adapt(phrase.template, phrase.analysis, phrase.cohort)
        voiceprints.update(tx, voiceprint_of(customer, phrase.engine, template))
    if Factor.DIGITS in outcome.factors:
        take = evidence.usable(Factor.DIGITS)[0]
        if said := take.comparison:
            template = said.engine.adapt(said.template, take.digits, said.analysis)
            digit_templates.update(tx, voiceprint_of(customer, said.engine, template))


def _parting_outcome(attempt: Attempt, reason: Reason) -> Outcome:
    """What has been found out about the caller stands, since it says more than the hang-up."""
    last = attempt.outcome
    if reason is Reason.ENTRY_REFUSED:
        return replace(last, decision="reject", reason=reason)
    if reason in (Reason.FAULT, Reason.COMMAND_FAILED) or last.decision == "incomplete":
        return replace(last, decision="incomplete", reason=reason)
    return last if attempt.verdict.kind == "verify" else replace(last, decision="incomplete")


def _walked_out(attempt: Attempt, reason: Reason) -> bool:
    """Whether the caller hung up after an unusable take, and has not yet been counted."""
    spoke = attempt.evidence.takes and attempt.verdict.reason != Reason.SILENT
    left = reason in (Reason.HUNG_UP, Reason.ASKED_FOR_HELP)
    return left and bool(spoke) and not (attempt.counted or attempt.restricted)
