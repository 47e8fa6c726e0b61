"""Copies of the store, and its key. All of this can be done while calls are running."""

import logging
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from voiceline.ivr.errors import ConflictError, FaultError, InputError
from voiceline.ivr.home import Home
from voiceline.store import audit, challenges, copying, customers, lineage, rotation, sqlite
from voiceline.store.database import Store, Transaction
from voiceline.store.errors import NoKeyError, SealError, StoreError
from voiceline.store.files import replacing
from voiceline.store.restore.history import History
from voiceline.store.restore.merge import merge
from voiceline.store.restore.phrases import UNNOTED, note_phrase, phrase_of
from voiceline.store.restore.plan import Plan

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Restored:
    """What a restore did."""

    whole: bool
    """Whether the store was empty, and so took everything, with the backup's tokens and codes."""

    customers: Plan
    calls: int
    """How many entries were added to the call log."""


def back_up(home: Home, file: Path, actor: str = "python") -> None:
    """Write the store as one SQLite file, whose voiceprints are useless without the key."""
    if file.exists() or not file.parent.is_dir():
        raise InputError(f"cannot write {file}: it exists already, or its folder does not")
    with home.store.writing() as tx:
        audit.note(tx, actor, "backup", str(file))
        lineage.mark(tx)
    with sqlite.scratch(file.parent) as scratch, closing(Store(scratch, home.key_file)) as backup:
        _copy(home.store, backup)
        with replacing(file) as draft, draft.open("wb") as written:
            shutil.copyfileobj(scratch.file, written)


def restore(
    home: Home,
    file: Path,
    key_file: Path | None = None,
    *,
    replace: bool = False,
    revert: Collection[str] = (),
    revert_all: bool = False,
    actor: str = "python",
) -> Restored:
    """Put a backup's customers in the store. `key_file` has its key, if this home does not.

    A later deletion, addition, reset or enrolment stands, unless that customer is reverted.
    The store keeps its own key, so that restoring an old backup undoes no rotation.
    """
    recorded_after = home.now() - timedelta(days=home.settings.recording_days)
    with _opened(file, key_file or home.key_file) as backup:
        try:
            with home.store.reading(long=True) as tx:
                present = customers.count(tx)
                if present and not (replace or revert or revert_all):
                    raise ConflictError(f"that would replace a store of {present} customers")
                for id in revert:
                    if not (customers.find(tx, id) or customers.find(backup, id)):
                        raise InputError(f"neither the backup nor the store has a customer {id}")
                restores, history = audit.count(tx, "restore"), History(backup, tx, recorded_after)
                phrase = home.settings.phrase if copying.is_empty(tx) else phrase_of(backup, tx)
            with home.store.writing(alone=True, long=True) as tx:
                if audit.count(tx, "restore") != restores:
                    raise FaultError("another restore ran at the same time: try again")
                if whole := copying.is_empty(tx):
                    _warn(copying.copy(backup, tx))
                    challenges.delete_all(tx)  # any of them may have been answered since
                    plan = Plan(brought_back=[customer.id for customer in customers.search(tx)])
                else:
                    plan = merge(backup, tx, history, None if revert_all else revert, actor)
                note_phrase(tx, phrase)
                audit.note(tx, actor, "restore", str(file))
        except SealError as error:
            raise InputError(
                f"in the backup, {error}; it can be restored only into a new home"
            ) from None
    home.store.scrub(names=True)
    return Restored(whole, plan, len(history.calls))


def copy_to(home: Home, url: str, actor: str = "python") -> None:
    """Copy the store into an empty PostgreSQL database."""
    with home.store.writing() as tx:
        audit.note(tx, actor, "copy to PostgreSQL")
    with closing(Store(url, home.key_file)) as target:
        _copy(home.store, target)


def rotate_key(home: Home, actor: str = "python") -> None:
    """Seal everything under a new key, which is added to the key file once that is done."""
    store = home.store
    try:
        _warn(rotation.rotate(store, actor))
    except StoreError as error:
        raise StoreError(f"{error}; nothing is lost, but the rotation must be run again") from None
    store.scrub(names=True)


@contextmanager
def _opened(file: Path, key_file: Path) -> Iterator[Transaction]:
    """Open a copy, because opening a store may migrate it, and the backup must stay as it was."""
    with ExitStack() as stack:
        try:
            original = stack.enter_context(file.open("rb"))
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        if not original.peek().startswith(sqlite.MAGIC):
            raise InputError(f"{file} is not a backup")
        scratch = stack.enter_context(sqlite.scratch())
        scratch.load(original)
        try:
            backup = Store(scratch, key_file, create=False, phrase=UNNOTED)
        except NoKeyError as error:
            cause = error if key_file.exists() else f"there is no key at {key_file}"
            advice = "use --key to name the key file of the home that made the backup"
            raise InputError(f"cannot restore {file}: {cause}; {advice}") from None
        except StoreError as error:
            raise InputError(f"cannot restore {file}: {error}") from None
        yield stack.enter_context(stack.enter_context(closing(backup)).reading())


def _copy(source: Store, target: Store) -> None:
    with source.reading(long=True) as reading, target.writing(alone=True, long=True) as writing:
        if not copying.is_empty(writing):
            raise ConflictError("that database is already in use as a store")
        # Until a rotation has finished, the key that the operator has saved is the previous one.
        _warn(copying.copy(reading, writing, reading.vault.previous or reading.vault))


def _warn(damage: list[SealError]) -> None:
    for error in damage:
        log.warning("%s", error)
