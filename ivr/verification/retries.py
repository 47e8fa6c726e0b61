"""A claim that has an unusable file, and how it goes on with only that file replaced.

Such a claim counts as no failure, so its verdict goes by the sound alone: it tells nothing of the
ID, the voice or the PIN. Its takes are remembered like any others. The good one may come once more,
unchanged, with an answer to the same challenge, and is then judged afresh.
"""

from collections.abc import Sequence
from dataclasses import replace

from voiceline.dsp.takes.reuse import Heard
from voiceline.dsp.takes.take import Take
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Outcome, Reason
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.call_log import log_outcome
from voiceline.ivr.verification.circumstances import Circumstances
from voiceline.ivr.verification.evidence import Evidence, JudgedTake
from voiceline.ivr.verification.judging import judge_take
from voiceline.ivr.verification.references import Reference
from voiceline.ivr.verification.settling import remember
from voiceline.store import challenges, customers
from voiceline.store.challenges import Challenge
from voiceline.store.fingerprints import Kind

_MOST_RETRIES = 10  # whose takes one challenge excuses


def new_takes(home: Home, given: Sequence[tuple[Reference, Take, str]]) -> list[JudgedTake]:
    """Those to remember. The reuse check is left out, as its time would tell a near voice."""
    takes = []
    for reference, take, digits in given:
        unheard = reference._replace(fingerprints=[])
        judged = judge_take(home, Circumstances(), unheard, Evidence(), take, digits)
        is_known = any(judged.fingerprint == old.data for old in reference.fingerprints)
        if judged.flaw is not Reason.SILENT and not is_known:
            takes.append(judged)
    return takes


def settle_retry(home: Home, attempt: Attempt, flaw: Reason, new: Sequence[JudgedTake]) -> Attempt:
    customer = attempt.customer
    with home.store.writing() as tx:
        standing = customers.lock(tx, customer)
        attempt = log_outcome(tx, home, attempt, standing, Outcome("retry", flaw), last=True)
        serial = attempt.verdict.serial
        for take in new if standing else ():
            kind: Kind = "retry" if take.comparison and take.comparison.like_owner else "other"
            remember(tx, customer, take.fingerprint, take.factor, kind, serial)
        challenge = challenges.find(tx, customer)
        if serial and challenge and challenge == attempt.challenge and any(not t.flaw for t in new):
            retries = (*challenge.retries, serial)[-_MOST_RETRIES:]
            challenges.delete(tx, customer)
            challenges.add(tx, customer, replace(challenge, retries=retries))
    return attempt


def excusing(reference: Reference, take: Take, challenge: Challenge | None) -> Reference:
    """Without the memory of this very take from a retry. Whatever it may be a copy of stays."""
    retries = challenge.retries if challenge else ()
    others = [
        old
        for old in reference.fingerprints
        if not (old.call in retries and take.once(Heard).is_source_of(old.data))
    ]
    return reference._replace(fingerprints=others)
