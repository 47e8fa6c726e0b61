"""An attempt's entry in the call log, and the webhook and alerts that follow its last word."""

from dataclasses import replace

from voiceline.ivr.alerts import AlertKind, raise_alert
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Outcome, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.store import audit, calls, customers, recordings
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.outbox import outbox


def log_outcome(
    tx: Transaction,
    home: Home,
    attempt: Attempt,
    standing: Standing | None,
    outcome: Outcome,
    *,
    last: bool,
) -> Attempt:
    """Write the entry, or write over it. With `last` it will not change again."""
    attempt, customer = attempt.with_outcome(outcome), attempt.customer
    if standing:
        attempt = attempt.with_verdict(customer=customer)
    elif customer and audit.happened_since(tx, "delete", customer, attempt.began):
        attempt = attempt.with_verdict(customer=None, caller_id=None)
    serial = calls.save(tx, attempt.verdict)
    if last and home.settings.webhook and home.settings.webhook.url:
        outbox.add(tx, serial, home.now())
    if last and attempt.locked_out and attempt.failed:
        raise_alert(home, AlertKind.LOCK_OUT, "an ID was locked out", attempt.verdict, tx)
    if last and outcome.reason is Reason.REUSED:
        detail = "a recording of an earlier take was played"
        raise_alert(home, AlertKind.REUSED_RECORDING, detail, attempt.verdict, tx)
    return replace(attempt.with_verdict(serial=serial), settled=last)


def close(home: Home, attempt: Attempt, reason: Reason, recording: bytes | None = None) -> Attempt:
    """Log a call that is over, unless its verdict has been. `reason` is why it ended."""
    now = home.now()
    with home.store.writing() as tx:
        standing = customers.lock(tx, attempt.customer)
        if not attempt.settled:
            if _walked_out(attempt, reason):
                against = None if attempt.restricted else standing
                attempt = lockout.count_failure(tx, attempt, against, now)
            if reason is Reason.NO_CONSENT and standing and not standing.enrolled_at:
                customers.update(tx, attempt.customer, exempt="declined")
                audit.note(tx, "caller", "decline", attempt.customer)
            outcome = _parting_outcome(attempt, reason)
            attempt = log_outcome(tx, home, attempt, standing, outcome, last=True)
        if recording and standing and attempt.verdict.serial:
            recordings.add(tx, attempt.verdict.serial, attempt.customer, recording, now)
    return attempt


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
    return left and bool(spoke) and not attempt.counted
