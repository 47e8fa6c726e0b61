"""Authenticated encryption, under a key that lives outside the database."""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from voiceline.store.errors import SealError, StoreError
from voiceline.store.files import replacing

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

KEY_BYTES = 32
NONCE_BYTES = 12


class Vault:
    def __init__(self, key: bytes) -> None:
        self.key = key
        self.key_id = hashlib.sha256(key).hexdigest()[:16]

    @cached_property
    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self.key)

    def seal(self, data: bytes, table: str, customer: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, f"{table}/{customer}".encode())

    def unseal(self, sealed: bytes, table: str, customer: str) -> bytes:
        cipher = self._cipher
        try:
            view = memoryview(sealed)
            return cipher.decrypt(
                view[:NONCE_BYTES], view[NONCE_BYTES:], f"{table}/{customer}".encode()
            )
        except Exception:  # a wrong tag, or a value too mangled to have one
            raise SealError(f"customer {customer} has a damaged entry in {table}") from None


class KeyFile:
    """One key to a line, newest last. Older keys stay, so that older backups still open."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def vaults(self) -> list[Vault]:
        try:
            keys = [bytes.fromhex(word) for word in self.path.read_text().split()]
        except FileNotFoundError:
            raise StoreError(f"the store's key, {self.path}, is missing: put it back") from None
        except ValueError:
            keys = []
        if {len(key) for key in keys} != {KEY_BYTES}:
            raise StoreError(f"{self.path} does not hold a key")
        if self.path.stat().st_mode & 0o077:  # as a careless copy leaves it
            with suppress(OSError):  # a mounted secret may be read-only
                self.path.chmod(0o600)
        return [Vault(key) for key in keys]

    def find(self, key_id: str) -> Vault:
        for vault in self.vaults():
            if vault.key_id == key_id:
                return vault
        raise StoreError(f"{self.path} is the wrong key: this store needs key {key_id}")

    def add(self) -> Vault:
        """Add a new key. It is on disk before anything is sealed with it."""
        vaults = [*(self.vaults() if self.path.exists() else []), Vault(os.urandom(KEY_BYTES))]
        with replacing(self.path) as draft:
            draft.write_text("".join(f"{vault.key.hex()}\n" for vault in vaults))
        return vaults[-1]
