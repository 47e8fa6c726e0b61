"""Telling a caller's number from what a network sends in place of a withheld one."""

import re

_WORDS = {"anonymous", "blocked", "private", "restricted", "unavailable", "unknown", "withheld"}
_KEYPAD = str.maketrans("abcdefghijklmnopqrstuvwxyz", "22233344455566677778889999")
_ASTERISK = "asterisk"  # its default user, for a call that came with no number
_WITHHELD = {*_WORDS, *(word.translate(_KEYPAD) for word in _WORDS), _ASTERISK}


def unless_withheld(caller_id: str | None) -> str | None:
    """None for a word such as `anonymous`, its spelling on a keypad, or nothing but zeros.

    Each of those stands for many callers, who must not be counted as one.
    """
    user, _, host = re.sub(r"^\w+:", "", (caller_id or "").lower()).partition("@")
    user = user.lstrip("+")
    hidden = user in _WITHHELD or not user.strip("0") or (host or user) == "anonymous.invalid"
    return None if hidden else caller_id
