"""Copies of the store, and its key. All of this can be done while calls are running."""

import logging
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path

from voiceline.ivr.admin import home_files
from voiceline.ivr.errors import ConflictError, InputError
from voiceline.ivr.home import Home
from voiceline.store import (
    audit,
    backup_files,
    calls,
    copying,
    customers,
    lineage,
    rotation,
    sqlite,
)
from voiceline.store.database import Store, Transaction
from voiceline.store.errors import NoKeyError, SealError, StoreError
from voiceline.store.files import replacing
from voiceline.store.restore import Restored, history, phrases
from voiceline.store.restore.people import People
from voiceline.store.restore.whole import take_everything

log = logging.getLogger(__name__)


def back_up(home: Home, file: Path, actor: str = "python") -> None:
    """Write the home as one SQLite file, whose voiceprints and files open only with the key."""
    if file.exists() or not file.parent.is_dir():
        raise InputError(f"cannot write {file}: it exists already, or its folder does not")
    with home.store.writing() as tx:
        audit.note(tx, actor, "backup", str(file))
        lineage.mark(tx)
    with sqlite.scratch(file.parent) as scratch, closing(Store(scratch, home.key_file)) as backup:
        _copy(home.store, backup)
        with backup.writing() as tx:
            backup_files.add(tx, home_files.gather(home))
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
    """Put a backup in the home. `key_file` has its key, if this home does not.

    A new home gets everything. From a backup of its own, a home gets only what is missing or
    damaged, and each person who is reverted. It keeps its key, so that no rotation is undone.
    """
    with _opened(file, key_file or home.key_file) as backup:
        with home.store.reading(long=True) as tx:
            asked = replace or revert or revert_all
            if _is_own(backup, tx) and customers.count(tx) and not asked:
                raise ConflictError(
                    "this home has customers: add --replace to fill in what is missing or damaged"
                )
            for id in revert:
                if not (customers.find(tx, id) or customers.find(backup, id)):
                    raise InputError(f"neither the backup nor the store has a customer {id}")
            # These read the whole store, so claims should not wait for them.
            since = home.now() - timedelta(days) if (days := home.settings.log_days) else None
            damage, lost_calls = copying.damage_in(tx), history.missing_calls(backup, tx, since)
        try:
            with home.store.writing(alone=True, long=True) as tx:
                if _is_own(backup, tx):
                    phrase, whom = phrases.phrase_of(backup, tx), None if revert_all else revert
                    done = _merge(home, backup, tx, whom, damage, lost_calls, actor)
                else:
                    _warn(take_everything(backup, tx))
                    phrase, everyone = home.settings.phrase, [*customers.suspensions(tx)]
                    done = Restored(whole=True, brought_back=everyone, calls=calls.count(backup))
                phrases.note_phrase(tx, phrase)
                audit.note(tx, actor, "restore", str(file))
        except SealError as error:
            raise InputError(
                f"in the backup, {error}; it can be restored only into a new home"
            ) from None
        home.store.scrub(names=True)
        home_files.put_back(home, backup_files.read(backup), done)
    return done


def _is_own(backup: Transaction, store: Transaction) -> bool:
    """Only a store with no customers may take any other backup."""
    if not (own := lineage.descends_from(store, backup)) and customers.count(store):
        raise ConflictError(
            "that backup is of another home, or newer than this store: restore it into a new home"
        )
    return own


def _merge(
    home: Home,
    backup: Transaction,
    store: Transaction,
    revert: Collection[str] | None,
    damage: copying.Damage,
    lost_calls: set[int],
    actor: str,
) -> Restored:
    people = People(backup, store, home.now(), actor)
    done, same = people.restore(revert, damage), people.same()
    history.take_calls(backup, store, lost_calls, deleted=people.erased.keys() - same)
    history.name_calls(backup, store, done.brought_back)
    recorded_after = home.now() - timedelta(days=home.settings.recording_days)
    mended = history.take_recordings(backup, store, same, damage, recorded_after)
    mended |= history.take_fingerprints(backup, store, same.difference(done.left), damage)
    done.repaired = sorted(mended.union(done.repaired) - {*done.reverted, *done.brought_back})
    done.calls = len(lost_calls)
    return done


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
            backup = Store(scratch, key_file, create=False, phrase=phrases.UNNOTED)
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
