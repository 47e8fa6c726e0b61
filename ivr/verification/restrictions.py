"""A hold, a suspension, the end date, an exemption and hours: when nobody gets in under an ID.

A claim under a restriction is not decided on its voice. It tells the caller nothing, so it need
not count towards a lock-out, which would else be waiting for the owner at opening time.
"""

from datetime import datetime

from voiceline.ivr.outcome import Reason
from voiceline.ivr.times.hours import is_open
from voiceline.store.customers import Customer, Details, Standing

RESTRICTIONS = Reason.HELD, Reason.SUSPENDED, Reason.ENDED, Reason.EXEMPT, Reason.OUTSIDE_HOURS


def shut_out(customer: Customer | Details | Standing, now: datetime) -> Reason | None:
    """Why they may neither be accepted nor enrol with a code, at any hour."""
    if customer.held:
        return Reason.HELD
    if customer.suspended_by:
        return Reason.SUSPENDED
    return Reason.ENDED if customer.ends_at and customer.ends_at <= now else None


def restriction(standing: Standing, now: datetime) -> Reason | None:
    if why := shut_out(standing, now):
        return why
    if standing.exempt:
        return Reason.EXEMPT
    return Reason.OUTSIDE_HOURS if standing.hours and not is_open(standing.hours, now) else None
