"""Dates and times. Where no zone is named, the machine's is meant."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from voiceline.ivr.errors import InputError

When = datetime | date | str
"""As text, in ISO 8601 alone, since 01/02/2027 is a different day in different countries."""

DAY_WITH_OFFSET = re.compile(r"\A(\d{4}-\d\d-\d\d)(Z|[+-]\d\d:?\d\d)\Z", re.IGNORECASE)
"""As XML writes a day. Python would take the offset for a time."""


def zone_named(name: str | None) -> ZoneInfo | None:
    """Abbreviations are refused, because some that look right, such as EST, have no summer time."""
    if name is None:
        return None
    if "/" in name or name.upper() == "UTC":
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(name)
        for key in available_timezones():  # which is slow
            if key.lower() == name.lower():
                return ZoneInfo(key)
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


def period(
    since: When | None, until: When | None, zone: ZoneInfo | None
) -> tuple[datetime | None, datetime | None]:
    """Its start and its end. Either may be left open."""
    start = None if since is None else start_of(since, zone)
    end = None if until is None else end_of(until, zone)
    if start and end and start >= end and since != until:
        raise InputError(f"the period from {since} to {until} ends before it begins")
    return start, end


def last_day(end: datetime, zone: ZoneInfo | None = None) -> date | datetime:
    """The reverse of `end_of`: the day that ends at this midnight, or else the local time."""
    local = end.astimezone(zone)
    return local.date() - timedelta(1) if local.time() == time() else local


def day_of(when: When, zone: ZoneInfo | None) -> date:
    return start_of(when, zone).astimezone(zone).date()


def _parsed(when: When, first_year: int) -> date:
    if isinstance(when, str):
        text = DAY_WITH_OFFSET.sub(r"\1", when.strip())
        try:
            when = (datetime if ":" in text else date).fromisoformat(text.upper())
        except ValueError:
            forms = "2027-06-30 or 2027-06-30 18:00"
            raise InputError(f"write a date or a time as {forms}, not {text!r:.40}") from None
    if not first_year <= when.year < 3000:
        raise InputError(f"the year must be from {first_year} to 2999, not {when.year}")
    return when
