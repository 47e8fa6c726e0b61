"""Private files, written so that a crash leaves the old one or the new, and no draft."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import lock_descriptor

DRAFT = ".voiceline-draft-"
_NEW = os.O_CREAT | os.O_EXCL | os.O_WRONLY
_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives an empty draft, readable by its owner alone, which then takes the path's place.

    The draft has no name until it is complete, so a kill leaves nothing behind. Where that cannot
    be done, as on macOS or NFS, the next file written to the folder removes what a kill left.
    """
    path = path.resolve()
    _remove_abandoned_drafts(path.parent)
    named = path.with_name(DRAFT + token_hex(8))
    file, draft = _unnamed(path.parent) or (os.open(named, _NEW, 0o600), named)
    try:
        lock_descriptor(file)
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
def opened(path: Path, access: int = os.O_RDONLY) -> Iterator[int]:
    """The descriptor of a file or folder."""
    descriptor = os.open(path, access | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _unnamed(folder: Path) -> tuple[int, Path] | None:
    """A file with no name, and a path that leads to it. Only Linux can make one."""
    if (flag := getattr(os, "O_TMPFILE", None)) and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            file = os.open(folder, flag | os.O_WRONLY, 0o600)
            return file, _DESCRIPTORS / str(file)
    return None


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{DRAFT}*"):
        with suppress(OSError), opened(draft, os.O_WRONLY) as file:  # NFS locks need writing
            if lock_descriptor(file, blocking=False):  # it fails while the writer lives
                draft.unlink()
