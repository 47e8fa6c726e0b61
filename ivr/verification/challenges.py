"""The challenge: digits that a customer is asked to say in a claim made with files.

One that is left unanswered counts as a failure, or someone with a recording could ask again and
again until its digits came up.
"""

from datetime import datetime, timedelta
from math import ceil

from voiceline.ivr.errors import LockedError
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Outcome, Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.attempt import Attempt
from voiceline.ivr.verification.call_log import log_outcome
from voiceline.ivr.verification.digits import draw_digits
from voiceline.ivr.verification.restrictions import restriction
from voiceline.store import challenges, customers
from voiceline.store.challenges import Challenge

LIFE = timedelta(minutes=2)
CLOCK_SLACK = timedelta(seconds=10)  # between the nodes that issue and check a challenge


def open_challenge(home: Home, customer: str, line: str) -> str:
    """New digits in place of any earlier ones, or `LockedError`.

    They are kept only if they could be checked. If not, the claim's verdict gives the reason.
    """
    digits, now = draw_digits(), home.now()
    with home.store.writing() as tx:
        standing = customers.lock(tx, customer)
        if standing and (unanswered := challenges.find(tx, customer)):
            challenges.delete(tx, customer)
            attempt = Attempt.begin(home, line, customer=customer)
            attempt = attempt.with_verdict(at=unanswered.issued_at)
            attempt = lockout.count_failure(tx, attempt, standing, now)
            outcome = Outcome("incomplete", Reason.UNANSWERED)
            log_outcome(tx, home, attempt, standing, outcome, last=True)
            standing = customers.standing(tx, customer)
        until = standing.locked_until if standing else None
        if not (until and lockout.is_locked(until, now)):
            if standing and standing.has_digits and not restriction(standing, now):
                challenges.add(tx, customer, Challenge(digits, now))
            return digits
    raise LockedError(customer, ceil((until - now).total_seconds()))


def digits_of(challenge: Challenge | None, now: datetime) -> str:
    """Empty unless it is open."""
    is_open = challenge and -CLOCK_SLACK <= now - challenge.issued_at < LIFE
    return challenge.digits if challenge and is_open else ""
