"""Authenticated encryption, under a key that lives outside the database."""

import hashlib
import os
import secrets
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from store.errors import SealError, StoreError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_BYTES = 32
NONCE_BYTES = 12


class Vault:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self.key_id = hashlib.sha256(key).hexdigest()[:16]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls(bytes.fromhex(path.read_text()))
        except FileNotFoundError:
            raise StoreError(f"the store's key {path} is missing: put it back") from None
        except ValueError:
            raise StoreError(f"{path} does not hold a key") from None

    @classmethod
    def create(cls, path: Path) -> Self:
        draft = path.with_suffix(".new")
        draft.touch(0o600)
        with draft.open("w") as file:
            print(secrets.token_hex(KEY_BYTES), file=file, flush=True)
            os.fsync(file.fileno())
        return cls.load(draft.replace(path))

    @cached_property
    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._key)

    def seal(self, data: bytes, table: str, customer: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, f"{table}/{customer}".encode())

    def unseal(self, sealed: bytes, table: str, customer: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            nonce, body = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
            return self._cipher.decrypt(nonce, body, f"{table}/{customer}".encode())
        except (InvalidTag, ValueError, TypeError):
            raise SealError(f"customer {customer} has a damaged entry in {table}") from None
