"""Copies of the store, and its key. All of this can be done while calls are running."""

import logging
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from voiceline.ivr.errors import ConflictError, InputError
from voiceline.ivr.home import Home
from voiceline.store import audit, customers, upkeep
from voiceline.store.database import Store
from voiceline.store.errors import StoreError
from voiceline.store.files import replacing

log = logging.getLogger(__name__)

SQLITE_MAGIC = b"SQLite format 3\0"


def back_up(home: Home, file: Path, actor: str = "python") -> None:
    """Write the store as one SQLite file, which is useless without the key."""
    if file.exists() or not file.parent.is_dir():
        raise InputError(f"cannot write {file}: it exists already, or its folder does not")
    with home.store.writing() as tx:
        audit.note(tx, actor, "backup", str(file))
    with replacing(file) as draft, closing(Store(draft, home.key_file)) as backup:
        _copy(home.store, backup, replace=False)


def restore(
    home: Home,
    file: Path,
    key_file: Path | None = None,
    *,
    replace: bool = False,
    actor: str = "python",
) -> None:
    """Put a backup in the store's place. `key_file` has its key, if this home does not."""
    try:
        with file.open("rb") as opened:
            if opened.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:
                raise InputError(f"{file} is not a backup")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    with TemporaryDirectory() as folder:
        # Opening a store may migrate it, and the backup must stay as it was.
        copy = Path(shutil.copyfile(file, Path(folder, "backup")))
        try:
            backup = Store(
                copy, key_file or home.key_file, create=False, phrase=home.settings.phrase
            )
        except StoreError as error:
            raise InputError(f"cannot restore {file}: {error}") from None
        with closing(backup):
            _copy(backup, home.store, replace=replace)
    with home.store.writing() as tx:
        audit.note(tx, actor, "restore", str(file))
    home.store.scrub()


def copy_to(home: Home, url: str, actor: str = "python") -> None:
    """Copy the store into a PostgreSQL database that has no customers."""
    with home.store.writing() as tx:
        audit.note(tx, actor, "copy to PostgreSQL")
    with closing(Store(url, home.key_file)) as target:
        _copy(home.store, target, replace=False)


def rotate_key(home: Home, actor: str = "python") -> None:
    """Seal everything under a new key, which is added to the key file."""
    with home.store.writing(alone=True) as tx:
        upkeep.reseal(tx.sql, tx.vault, home.store.keys.add())
        audit.note(tx, actor, "rotate key")
    home.store.scrub()


def _copy(source: Store, target: Store, *, replace: bool) -> None:
    """The target keeps its own key, so that restoring an old backup undoes no rotation."""
    with source.reading() as reading, target.writing(alone=True) as writing:
        present = customers.count(writing)
        if present and not replace:
            raise ConflictError(f"that would replace a store of {present} customers")
        upkeep.copy(reading, writing)
        for error in upkeep.reseal(writing.sql, reading.vault, writing.vault):
            if present:
                raise InputError(f"in the backup, {error}; only a new home will take it")
            log.warning("%s", error)
