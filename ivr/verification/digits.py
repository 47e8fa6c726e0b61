"""The digits that callers are asked to say."""

from collections import Counter
from collections.abc import Sequence
from random import Random, SystemRandom
from string import digits as ALL_DIGITS  # noqa: N812

from voiceline.ivr.dialogue.table import ENROLMENT_STRINGS
from voiceline.ivr.errors import InputError

LENGTH = 5
REPEATS = ENROLMENT_STRINGS * LENGTH // len(ALL_DIGITS)

_random = SystemRandom()


def draw_digits(random: Random | None = None) -> str:
    """From the system's secure source, unless a simulation gives a seeded one."""
    return "".join((random or _random).sample(ALL_DIGITS, LENGTH))


def draw_enrolment(random: Random | None = None) -> tuple[str, ...]:
    """Strings in which every digit comes equally often."""
    random = random or _random
    shuffles = ("".join(random.sample(ALL_DIGITS, len(ALL_DIGITS))) for _ in range(REPEATS))
    return tuple(half for shuffle in shuffles for half in (shuffle[:LENGTH], shuffle[LENGTH:]))


def checked_digits(string: str) -> str:
    if not (isinstance(string, str) and len(string) == LENGTH and {*string} <= {*ALL_DIGITS}):
        raise InputError(f"each string is {LENGTH} digits, such as 38160, not {string!r:.40}")
    return string


def check_enrolment(strings: Sequence[str]) -> None:
    counts = Counter("".join(map(checked_digits, strings)))
    rare = [digit for digit in ALL_DIGITS if counts[digit] < REPEATS]
    if len(strings) != ENROLMENT_STRINGS or rare:
        problem = f"{', '.join(rare)} came less often"
        if len(strings) != ENROLMENT_STRINGS:
            problem = f"{len(strings)} came"
        raise InputError(
            f"enrolling digits needs {ENROLMENT_STRINGS} strings that hold each digit {REPEATS}"
            f" times, such as 38160 72945 50817 49263 61592 07438, but {problem}"
        )
