"""End dates as HR systems and spreadsheets write them in a list."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from voiceline.ivr.errors import InputError
from voiceline.ivr.times.moments import DAY_WITH_OFFSET

_NO_END = re.compile(r"|none|null|never|0+([./-]0+){2}([ T][0:.]+)?", re.IGNORECASE)
_FAR_YEAR = 3000
"""Systems write "no end" as a day in 9999 or, in Oracle's, 4712."""

_IN_FIGURES = re.compile(r"(\d{1,4})[./-] ?(\d\d?)[./-] ?(\d{1,4})(?:[ T,]+(\d+:.*))?")
_IN_WORDS = re.compile(r"\d{8}|.*[A-Za-z]{3}.*")


@lru_cache(4096)
def listed_end(cell: str, order: str | None) -> date | None:
    """A last day or a time, or None for no end. `order` is needed only if two readings differ."""
    if _NO_END.fullmatch(cell):
        return None
    text = DAY_WITH_OFFSET.sub(r"\1", " ".join(cell.split()))
    if figures := _IN_FIGURES.fullmatch(text):
        texts = [_year_first(figures, each) for each in _orders(figures, order)]
    else:
        texts = [text] if _IN_WORDS.fullmatch(text) else []
    readings = {end if end.year < _FAR_YEAR else None for end in map(_read, texts) if end}
    if not readings:
        how = f"in the order {order}" if order and figures else "such as 2027-06-30"
        raise InputError(f"{cell!r:.40} is not a date {how}")
    if len(readings) > 1 or (
        figures and not order and len(max(figures[1], figures[3], key=len)) < 4
    ):
        raise InputError(f"say how to read the date {cell!r:.40}, with --date-order dmy or mdy")
    return readings.pop()


def _orders(figures: re.Match[str], order: str | None) -> list[str]:
    return ["ymd"] if len(figures[1]) == 4 else [order] if order else ["dmy", "mdy"]


def _year_first(figures: re.Match[str], order: str) -> str:
    """Empty if there is no such day, since dateutil would swap the month and the day to get one."""
    year, month, day = (figures[order.index(part) + 1] for part in "ymd")
    with suppress(ValueError):
        if len(year) in (2, 4):
            year = year if len(year) == 4 else f"20{year}"
            return f"{date(int(year), int(month), int(day))} {figures[4] or ''}"
    return ""


def _read(text: str) -> date | None:
    """dateutil fills what is missing from a default, so two defaults show what was written."""
    from dateutil.parser import parse

    defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)
    try:
        one, other = (parse(text, default=each, tzinfos=_offset) for each in defaults)
    except (ValueError, OverflowError):
        return None
    if one.date() != other.date():
        return None
    return one if one == other else one.date()


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    if name and seconds is None:
        raise ValueError("an abbreviation can stand for several zones")
    return None if seconds is None else timezone(timedelta(seconds=seconds))
