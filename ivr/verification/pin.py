"""PINs: which are good enough, and how they are hashed. No message here may repeat one."""

import hashlib
import secrets
from itertools import pairwise

from voiceline.ivr.errors import InputError

SHORTEST, LONGEST = 4, 12

_SCRYPT = 2**14, 8, 1  # 16 MB and some 50 ms, which the second tone hides
_KEYPAD_LINES = "2580", "0852", "1379", "9731", "1397", "1470", "0741", "3690", "1122", "1230"


def is_weak(pin: str, customer: str) -> bool:
    """Of the wrong length, or among the first that anyone would guess."""
    steps = {(int(b) - int(a)) % 10 for a, b in pairwise(pin)}
    return (
        not SHORTEST <= len(pin) <= LONGEST
        or steps in ({1}, {9})  # 1234, 7890, 4321
        or pin in (pin + pin)[1:-1]  # 1111, 1212, 123123
        or pin in _KEYPAD_LINES
        or pin in customer
        or pin.lstrip("0") == customer.lstrip("0")
    )


def keyed_once(keyed: str) -> str:
    """A caller who keyed their PIN ahead may key it again. No PIN is a repeat, so that is plain."""
    half = keyed[: len(keyed) // 2]
    return half if keyed == 2 * half else keyed


def checked_pin(pin: str) -> str:
    if not (isinstance(pin, str) and pin.isascii() and pin.isdigit()):
        raise InputError("a PIN is a string of digits")
    return pin


def checked_new_pin(pin: str, customer: str) -> str:
    if is_weak(checked_pin(pin), customer):
        raise InputError(
            f"choose another PIN: {SHORTEST} to {LONGEST} digits that are not a run, a repeat,"
            " a pattern on the keypad or part of the ID"
        )
    return pin


def hash_pin(pin: str) -> str:
    """The costs, the salt and the hash, so that a later release may raise the costs."""
    return _hashed(pin, *_SCRYPT, secrets.token_hex(16))


def pin_matches(pin: str, hashed: str | None) -> bool:
    """It takes as long where there is no PIN, so that its time gives no ID away."""
    if hashed is None:
        hash_pin(pin)
        return False
    n, r, p, salt, _ = hashed.split("$")
    return secrets.compare_digest(_hashed(pin, int(n), int(r), int(p), salt), hashed)


def _hashed(pin: str, n: int, r: int, p: int, salt: str) -> str:
    key = hashlib.scrypt(pin.encode(), salt=bytes.fromhex(salt), n=n, r=r, p=p, dklen=32)
    return f"{n}${r}${p}${salt}${key.hex()}"
