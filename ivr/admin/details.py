"""Checks the details that an operator gives for a customer, and converts them for the store."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from voiceline.ivr.errors import InputError
from voiceline.ivr.times.hours import checked_hours
from voiceline.ivr.times.moments import When, end_of, zone_named

MAX_TEXT = 1000
NONE = "none"
"""Takes away a group, an end date or hours. An empty string is refused, as it is often a slip."""

_NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


def checked_text(field: str, text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"a {field} may have at most {MAX_TEXT} characters")
    if _NOT_TEXT.search(text):
        raise InputError(f"the {field} {text!r:.40} holds a character that is not text")
    return text


def checked_email(text: str) -> str:
    """Only the slips are caught, since nothing but sending mail can tell a good address."""
    if text and not ("@" in text and text.isprintable()):
        raise InputError(f"{text!r:.70} is not an email address")
    return checked_text("email", text)


def group_among(names: Iterable[str], name: str) -> str | None:
    """The name as the store spells it."""
    return next((known for known in names if _folded(known) == _folded(name)), None)


@lru_cache(1024)
def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def columns_for(
    groups: Iterable[str],
    zone: str | None = None,
    *,
    name: str | None = None,
    note: str | None = None,
    email: str | None = None,
    group: str | None = None,
    ends: When | None = None,
    hours: str | None = None,
) -> dict[str, Any]:
    """The columns for those details that are given. `groups` are the ones that exist."""
    columns: dict[str, Any] = {}
    if name is not None:
        columns["name"] = checked_text("name", name)
    if note is not None:
        columns["note"] = checked_text("note", note)
    if email is not None:
        columns["email"] = "" if _is_none(email) else checked_email(email.strip())
    if group is not None:
        columns["group"] = group_among(groups, group)
        # A mistyped group would have no hours, and so would let its members in at any time.
        if not (columns["group"] or _is_none(group)):
            raise InputError(f"there is no group {group!r:.70}: make it first, with its hours")
    if ends is not None:
        columns["ends_at"] = None if _is_none(ends) else end_of(ends, zone_named(zone))
    if hours is not None:
        columns["hours"] = None if _is_none(hours) else checked_hours(hours, zone)
    return columns


def _is_none(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() == NONE
