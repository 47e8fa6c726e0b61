"""Customer IDs: strings of digits, so that 007 is not 7."""

from voiceline.ivr.errors import InputError

MAX_DIGITS = 20

CODE_DIGITS = 8
"""Of an enrolment code, which a caller may key by mistake as part of an ID."""


def checked_id(text: str) -> str:
    if not (isinstance(text, str) and text.isascii() and text.isdigit()) or len(text) > MAX_DIGITS:
        raise InputError(f"an ID is a string of 1 to {MAX_DIGITS} digits, not {text!r:.40}")
    return text
