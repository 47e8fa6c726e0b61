"""The commands that look after the whole store."""

from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.errors import ConflictError


def backup(file: Annotated[Path, typer.Argument(readable=False)]) -> None:
    """Write the store to one file, even while calls are running."""
    from voiceline.ivr.admin.backup import back_up

    with open_home() as home:
        back_up(home, file, actor())
    print(f"wrote {file}; it needs {home.key_file}, so keep a copy of that somewhere else")


def restore(
    file: Annotated[Path, typer.Argument(readable=False)],
    key: Annotated[Path | None, typer.Option(help="The backup's key, if not this home's.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite customers.")] = False,
) -> None:
    """Put a backup in the store's place."""
    from voiceline.ivr.admin.backup import restore

    with open_home() as home:
        try:
            restore(home, file, key, replace=replace, actor=actor())
        except ConflictError as error:
            raise ConflictError(f"{error}: add --replace if you mean to") from None
    print(f"restored {file}")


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
