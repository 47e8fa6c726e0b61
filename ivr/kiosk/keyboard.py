"""The terminal's keyboard as a telephone's keypad. Every other key does nothing."""

import re
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

ERASE = "erase"
_KEYS = {key: key for key in "0123456789*#"} | {"\r": "#", "\n": "#", "\b": ERASE, "\x7f": ERASE}

# What function keys, arrows and keys held with Alt send. Many have digits in them.
_OPENING = r"\x1b+(?:\[\[|[\[O][ -?]*)?"
_UNFINISHED = re.compile(_OPENING + r"\Z")
_SEQUENCE = re.compile(_OPENING + r"[^\x1b]?")
_LONGEST = 64

GAP = 0.25
"""Seconds after which the rest of an escape sequence is not coming."""


class Keyboard:
    def __init__(self) -> None:
        self._unfinished = ""
        self._read_at = 0.0

    def feed(self, typed: bytes, now: float) -> list[str]:
        text = (self._unfinished if now - self._read_at < GAP else "") + typed.decode("latin-1")
        unfinished = _UNFINISHED.match(text, max(0, text.rfind("\x1b")))
        self._unfinished, self._read_at = unfinished[0][:_LONGEST] if unfinished else "", now
        return [_KEYS[character] for character in _SEQUENCE.sub("", text) if character in _KEYS]


@contextmanager
def captured(terminal: int) -> Iterator[None]:
    """No key is echoed, sends a signal, ends the input or stops the output."""
    before = termios.tcgetattr(terminal)
    tty.setraw(terminal)
    mode = termios.tcgetattr(terminal)
    mode[tty.OFLAG] = before[tty.OFLAG]
    termios.tcsetattr(terminal, termios.TCSANOW, mode)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may have gone
            # Flushed, so that nothing a visitor typed is left for a shell to read.
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
