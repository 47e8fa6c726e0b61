"""The commands that look after the whole store."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home

if TYPE_CHECKING:
    from voiceline.store.restore import Restored


def backup(file: Annotated[Path, typer.Argument(readable=False)]) -> None:
    """Write the whole home to one file. Calls may be running."""
    from voiceline.ivr.admin.backup import back_up

    with open_home() as home:
        back_up(home, file, actor())
    print(f"wrote {file}; it needs {home.key_file}, so keep a copy of that somewhere else")


def restore(
    file: Annotated[Path, typer.Argument(readable=False)],
    key: Annotated[
        Path | None, typer.Option(help="The backup's key file, if this home has another.")
    ] = None,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Fill in what is missing or damaged."),
    ] = False,
    revert: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Also take this whole person from the backup."),
    ] = None,
    revert_all: Annotated[
        bool, typer.Option("--revert-all", help="Revert everybody, and remove those added since.")
    ] = False,
) -> None:
    """Restore the store, and any missing files, from a backup."""
    from voiceline.ivr.admin.backup import restore

    with open_home() as home:
        how = {"replace": replace, "revert_all": revert_all}
        done = restore(home, file, key, revert=revert or (), actor=actor(), **how)
    print(f"restored {file}")
    for line in *_changes(done), *_file_changes(done):
        print(f"  {line}")
    if key and done.whole:
        print(f"this home has its own key, which its backups need: keep a copy of {home.key_file}")


def _changes(done: "Restored") -> Iterator[str]:
    if done.whole:
        yield f"customers: {len(done.brought_back)}; entries in the call log: {done.calls}"
        yield "the store is as it was when the backup was made, so repeat any deletion, reset,"
        yield "import, new code, revocation, suspension, end date or change of hours made since"
        return
    lists = {
        "repaired": done.repaired,
        "removed": done.removed,
        "brought back": done.brought_back,
        "reverted": done.reverted,
        "suspended, so that no restriction is lost; check and resume them": done.suspended,
        "damaged, but enrolled since the backup; reset or revert them": done.still_damaged,
        "added, deleted, reset, expired or enrolled since, and left so": done.left,
    }
    yield from (f"{what}: {len(ids)} ({' '.join(ids)})" for what, ids in lists.items() if ids)
    if done.calls:
        yield f"entries added to the call log: {done.calls}"
    elif not (any(lists.values()) or done.files):
        yield "nothing was missing or damaged"
    if done.left:
        yield "to make a customer as the backup has them, add --revert ID, or --revert-all"


def _file_changes(done: "Restored") -> Iterator[str]:
    from voiceline.ivr.admin.home_files import BESIDE

    def some(names: list[str]) -> str:
        return names[0] + (f", and {len(names) - 1} more" if names[1:] else "")

    if done.files:
        yield f"files: {some(done.files)}; restart the service if it is running"
    elif done.whole and not done.differing_files:
        yield "it brought no settings or prompts, so copy any that the old home had"
    if done.differing_files:
        beside = f"; the backup's are beside them, as NAME{BESIDE}" if done.whole else ""
        yield f"files that differ from the backup's, and stay: {some(done.differing_files)}{beside}"


def copy_to(url: Annotated[str, typer.Argument(help="postgresql://USER@HOST/DATABASE")]) -> None:
    """Copy the store into an empty PostgreSQL database."""
    from voiceline.ivr.admin.backup import copy_to
    from voiceline.ivr.settings import changed

    with open_home() as home:
        changed(home.settings, database_url=url)  # refuses what the setting would
        copy_to(home, url, actor())
    print(f"copied; now set database_url, and give every node a copy of {home.key_file}")


def rotate_key() -> None:
    """Encrypt the store under a new key."""
    from voiceline.ivr.admin.backup import rotate_key

    with open_home() as home:
        rotate_key(home, actor())
    print(f"added a new key to {home.key_file}; copy that file to any other node now")


def expire() -> None:
    """Erase idle voiceprints and old recordings now."""
    from voiceline.ivr.admin.expiry import expire

    with open_home() as home:
        voiceprints, recordings = expire(home, actor(), trust_clock=True)
    print(f"erased {voiceprints} voiceprints and {recordings} recordings")
