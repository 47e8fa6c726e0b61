"""Private files, written so that a crash leaves the old one or the new, and no draft."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

DRAFT = ".voiceline-draft-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives an empty draft, readable by its owner alone, which then takes the path's place.

    The draft has no name until it is complete, so a kill leaves nothing behind. On a file system
    that cannot do that, such as NFS, the next file written to the folder removes what a kill left.
    """
    path = path.resolve()
    _remove_abandoned_drafts(path.parent)
    named = path.with_name(DRAFT + token_hex(8))
    try:
        file = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
        draft = Path(f"/proc/self/fd/{file}")
    except (AttributeError, OSError):
        file, draft = os.open(named, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600), named
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield draft
        os.fsync(file)
        with opened(path.parent) as folder:
            if draft != named:
                os.link(draft, named.name, dst_dir_fd=folder)
            named.replace(path)
            os.fsync(folder)
    finally:
        named.unlink(missing_ok=True)
        os.close(file)


def keep_owner(file: Path, *, of: Path) -> None:
    """If we are root, give a file to the service's user: the owner of `of`, or of its folder."""
    if os.geteuid() == 0:
        found = (path.stat() for path in (of, of.resolve().parent) if path.exists())
        if owner := next((status for status in found if status.st_uid), None):
            os.chown(file, owner.st_uid, owner.st_gid)


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """The descriptor of a file or folder."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{DRAFT}*"):
        with suppress(OSError), opened(draft) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)  # fails while its writer lives
            draft.unlink()
