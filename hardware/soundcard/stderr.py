"""ALSA, JACK and PortAudio print dozens of lines as devices are tried, and more at every slip."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Discard what C prints on `stderr`. Python writes to the descriptor itself, and is spared."""
    if platform.libc_ver()[0] != "glibc":  # the one library that lets a program assign to it
        yield
        return
    stderr = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "stderr")
    before, stderr.value = stderr.value, _devnull()
    try:
        yield
    finally:
        stderr.value = before


@cache
def _devnull() -> int:
    fopen = ctypes.CDLL(None).fopen
    fopen.restype = ctypes.c_void_p
    return int(fopen(os.fsencode(os.devnull), b"we"))
