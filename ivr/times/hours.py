"""Weekly hours, such as `mon-fri 08:00-18:00, sat 22:00-02:00 Europe/Madrid`.

They follow the clock on the wall, so they move with summer time. A span that passes midnight
belongs to the day on which it begins.
"""

import re
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from voiceline.ivr.errors import InputError
from voiceline.ivr.times.moments import zone_named

ALWAYS = "always"
MAX_LENGTH = 500

_DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_DAY, _WEEK = 24 * 60, 7 * 24 * 60  # in minutes
_SPAN = re.compile(r"(\d\d?)(?::([0-5]\d))?-(\d\d?)(?::([0-5]\d))?(\+1)?", re.ASCII)
_FORM = "write hours as in 'mon-fri 08:00-18:00, sat 09:00-13:00 Europe/Madrid'"


def checked_hours(text: str, zone: str | None = None) -> str:
    """The hours as they are stored: ending in their time zone, or `zone`, or the machine's."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"hours may have at most {MAX_LENGTH} characters")
    text = re.sub(r" ?[-\N{EN DASH}] ?", "-", " ".join(text.split()))
    if text.lower() == ALWAYS:
        return ALWAYS
    if not text or _SPAN.fullmatch(re.split("[ ,;]", text)[-1]):
        _spans(text)
        text += f" {zone or _machines_zone()}"
    spans, _, zone = text.rpartition(" ")
    for times in _SPAN.finditer(spans):
        _check_night(times)
    return f"{spans} {_parsed(text)[1]}"


def _machines_zone() -> str:
    from tzlocal import get_localzone_name

    if not (name := get_localzone_name()):
        raise InputError(f"this machine's time zone has no name: {_FORM}")
    return name


def _check_night(times: re.Match[str]) -> None:
    """09:00-05:00 is far more often an office day than a night of twenty hours."""
    start, length = _span(times)
    if start < 13 * 60 and start + length > _DAY and not times[5]:
        raise InputError(
            f"{times[0]} would run past midnight: use the 24-hour clock, as in 17:00,"
            f" or write {times[0]}+1 if it does end on the next day"
        )


def is_open(hours: str, now: datetime) -> bool:
    if hours == ALWAYS:
        return True
    spans, zone = _parsed(hours)
    local = now.astimezone(zone)
    minute = local.weekday() * _DAY + local.hour * 60 + local.minute
    return any((minute - start) % _WEEK < length for start, length in spans)


@lru_cache(256)
def _parsed(hours: str) -> tuple[list[tuple[int, int]], ZoneInfo | None]:
    spans, _, zone = hours.rpartition(" ")
    return _spans(spans), zone_named(zone)


def _spans(text: str) -> list[tuple[int, int]]:
    """The minute of the week at which each span begins, and its length."""
    spans: list[tuple[int, int]] = []
    days: list[int] = []
    after_times = False
    for word in re.findall(r"[^ ,;]+", text.lower()):
        if not (times := _SPAN.fullmatch(word)):
            days = _days(word) if after_times else days + _days(word)
        elif not days:
            raise InputError(f"{word} has no days before it: {_FORM}")
        else:
            start, length = _span(times)
            spans += [(day * _DAY + start, length) for day in days]
        after_times = bool(times)
    if not after_times:
        raise InputError(f"days need times after them: {_FORM}")
    return spans


def _days(word: str) -> list[int]:
    names = ["mon", "sun"] if word == "daily" else word.split("-", 1)
    found = [n for name in names for n, day in enumerate(_DAYS) if name in (day, day[:3])]
    if len(found) < len(names):
        raise InputError(f"{word!r:.40} is neither days nor times: {_FORM}")
    return [(found[0] + n) % 7 for n in range((found[-1] - found[0]) % 7 + 1)]


def _span(times: re.Match[str]) -> tuple[int, int]:
    start, end = (int(times[n]) * 60 + int(times[n + 1] or 0) for n in (1, 3))
    if start >= _DAY or end > _DAY or start == end or (times[5] and start < end):
        raise InputError(f"{times[0]} is not a valid span of time; a whole day is 00:00-24:00")
    return start, end - start if end > start else end + _DAY - start
