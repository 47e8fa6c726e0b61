"""Dates and times. Where no zone is named, the machine's is meant."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from voiceline.ivr.errors import InputError

When = datetime | date | str
"""As text, in ISO 8601 alone, since 01/02/2027 is a different day in different countries."""


def zone_named(name: str | None) -> ZoneInfo | None:
    """Abbreviations are refused, because some that look right, such as EST, have no summer time."""
    if name is None:
        return None
    try:
        if "/" in name or name == "UTC":
            return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    raise InputError(f"{name!r:.60} is not a time zone such as Europe/Madrid or UTC")


def start_of(when: When, zone: ZoneInfo | None) -> datetime:
    """That time, or the midnight with which that day begins."""
    when = _parsed(when, 1970)  # with which a program asks for everything
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def end_of(when: When, zone: ZoneInfo | None) -> datetime:
    """That time, or the midnight with which that day ends."""
    when = _parsed(when, 1971)  # in a list, 1970 stands for a date that is missing
    return start_of(when if isinstance(when, datetime) else when + timedelta(1), zone)


def day_of(when: When, zone: ZoneInfo | None) -> date:
    return start_of(when, zone).astimezone(zone).date()


def _parsed(when: When, first_year: int) -> date:
    if isinstance(when, str):
        text = when.strip()
        try:
            when = (datetime if ":" in text else date).fromisoformat(text.upper())
        except ValueError:
            forms = "2027-06-30 or 2027-06-30 18:00"
            raise InputError(f"write a date or a time as {forms}, not {text!r:.40}") from None
    if not first_year <= when.year < 3000:
        raise InputError(f"the year must be from {first_year} to 2999, not {when.year}")
    return when
