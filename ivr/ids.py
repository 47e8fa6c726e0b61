"""Customer IDs. They are text and must match exactly, so 007 is not 7, nor Ann ann."""

import re

from voiceline.ivr.errors import InputError

MAX_LENGTH = 128

MAX_DIGITS = 20
"""Of an ID that is keyed."""

CODE_DIGITS = 8
"""Of an enrolment code, which a caller may key by mistake as part of an ID."""

# None of these needs quoting in a path, a header or a shell, or can begin an option or a formula.
_ID = re.compile(rf"[A-Za-z0-9][A-Za-z0-9._@+-]{{0,{MAX_LENGTH - 1}}}")

_IN_PLACE_OF_AN_ID = re.compile(
    r"\d+\.\d+|[\d.]+e[+-]\d+|\d{4}-\d\d-\d\d|true|false"  # what a spreadsheet has made of one
    r"|(sub)?totals?|sum|summe|gesamt"  # the foot of a list
    r"|null|none|nil|nan|undefined",  # a missing value, under which many people would be one
    re.IGNORECASE,
)


def checked_id(text: str) -> str:
    if not (isinstance(text, str) and _ID.fullmatch(text)):
        raise InputError(
            f"an ID is a string of up to {MAX_LENGTH} ASCII letters, digits and the signs . _ - + @"
            f" that begins with no sign, not {text!r:.40}"
        )
    if _IN_PLACE_OF_AN_ID.fullmatch(text):
        raise InputError(
            f"an ID is never {text!r:.40}, which looks like a number, date or word that a"
            " spreadsheet or program has put in its place"
        )
    return text


def can_be_keyed(id: str) -> bool:
    return id.isdigit() and len(id) <= MAX_DIGITS
