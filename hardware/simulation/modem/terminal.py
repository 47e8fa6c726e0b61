"""A pseudo-terminal under a name that stays the same when it is unplugged and plugged in again."""

import os
import tty
from contextlib import suppress
from pathlib import Path

from voiceline.hardware.errors import LineError


class Terminal:
    def __init__(self, link: Path) -> None:
        self._link = link
        # The host's end is held open too, so that hosts may come and go.
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        try:
            link.symlink_to(os.ttyname(self._theirs))
        except OSError as error:
            self._close_ends()
            raise LineError(f"cannot make the port {link}: {error.strerror}") from None

    def read(self, most: int) -> bytes:
        """All that the host has written, which the kernel may hand over a piece at a time."""
        data = b""
        with suppress(BlockingIOError):
            while piece := os.read(self._ours, most - len(data)):
                data += piece
        return data

    def write(self, data: bytes | bytearray) -> int:
        with suppress(BlockingIOError):
            return os.write(self._ours, data)
        return 0

    def close(self) -> None:
        self._link.unlink(missing_ok=True)
        self._close_ends()

    def _close_ends(self) -> None:
        os.close(self._ours)
        os.close(self._theirs)
