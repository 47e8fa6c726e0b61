"""The digits that callers are asked to say, and the challenge that asks for them outside a call."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from random import Random, SystemRandom
from string import digits as ALL_DIGITS  # noqa: N812

from voiceline.ivr.dialogue.table import ENROLMENT_STRINGS
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.store import challenges, customers
from voiceline.store.challenges import Challenge

log = logging.getLogger(__name__)

LENGTH = 5
REPEATS = ENROLMENT_STRINGS * LENGTH // len(ALL_DIGITS)

LIFE = timedelta(minutes=2)
CLOCK_SLACK = timedelta(seconds=10)  # between the nodes that issue and check a challenge

MOST_IN_AN_HOUR = 60
"""For one ID, or someone with a recording could ask until its digits came up."""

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


def open_challenge(home: Home, customer: str) -> str:
    """New digits in place of any earlier ones. The answer never shows whether the ID exists."""
    digits, now = draw_digits(), home.now()
    with home.store.writing() as tx:
        if customers.hold(tx, customer):
            last = challenges.find(tx, customer)
            same_hour = last and last.issued_at.timestamp() // 3600 == now.timestamp() // 3600
            count = last.this_hour + 1 if last and same_hour else 1
            if count == MOST_IN_AN_HOUR + 1:
                log.warning("customer %s gets no more challenges this hour", customer)
            valid = digits if count <= MOST_IN_AN_HOUR else ""
            challenges.replace(tx, customer, Challenge(valid, now, count))
    return digits


def spend_challenge(home: Home, customer: str) -> str:
    """The digits of the open challenge, which no other claim can then use; empty if none is."""
    with home.store.writing() as tx:
        challenge = customers.hold(tx, customer) and challenges.find(tx, customer)
        if not (challenge and challenge.digits):
            return ""
        challenges.replace(tx, customer, challenge._replace(digits=""))
    return challenge.digits if -CLOCK_SLACK <= home.now() - challenge.issued_at < LIFE else ""
