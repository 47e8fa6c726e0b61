"""A voiceprint expires when it has gone unused for too long."""

from datetime import datetime, timedelta

from voiceline.ivr.settings import Settings
from voiceline.store.customers import Customer, Standing


def last_used(customer: Customer | Standing, now: datetime) -> datetime:
    return max(filter(None, (customer.enrolled_at, customer.accepted_at)), default=now)


def has_expired(customer: Customer | Standing, settings: Settings, now: datetime) -> bool:
    idle = now - last_used(customer, now)
    return bool(customer.enrolled_at) and idle > timedelta(days=settings.voiceprint_idle_days)
