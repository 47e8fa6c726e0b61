"""Operators' passwords: which are good enough, and how they are hashed."""

import os
import unicodedata

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from voiceline.ivr.errors import InputError

SHORTEST = 12
FEWEST_DIFFERENT = 5


def hash_new(password: str, name: str) -> str:
    rest = password.casefold().replace(name.casefold(), "")
    if len(password) < SHORTEST or len(set(rest)) < FEWEST_DIFFERENT:
        raise InputError(
            f"choose a password of {SHORTEST} characters or more, not just a repeat or your name"
        )
    return _hashed(password)


def matches(password: str, hashed: str | None) -> bool:
    """It takes as long where there is no password, so that its time gives no name away."""
    if hashed is None:
        _hashed(password)
        return False
    try:
        Argon2id.verify_phc_encoded(_bytes(password), hashed)
    except InvalidKey:
        return False
    return True


def _hashed(password: str) -> str:
    """The result holds the costs and the salt, so that a later release may raise the costs."""
    argon = Argon2id(salt=os.urandom(16), length=32, iterations=2, lanes=1, memory_cost=19 << 10)
    return argon.derive_phc_encoded(_bytes(password))


def _bytes(password: str) -> bytes:
    """Keyboards differ in how they send an accent."""
    return unicodedata.normalize("NFKC", password).encode()
