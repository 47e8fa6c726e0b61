"""How every kernel is compiled, and where its machine code is kept.

numba notices a change in a kernel's own file, but not in the constants and kernels that it takes
from others. So each module's kernels are cached in a folder named after all the source they use.
"""

import ast
import hashlib
import logging
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

log = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,  # so that calls are judged in parallel
    # Not all of fastmath: NaN must propagate, so that a failed computation is never an accept.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
}

_REPORT_EVERY = 3  # seconds
_KEPT_UNUSED = 30 * 24 * 3600  # seconds

_setting_folder = threading.Lock()


def kernel(function: F) -> F:
    """Compile with numba when first called. With nowhere to write, that is at every start."""
    folder = _folder_for(function.__module__)
    # numba reads this setting as it decorates. The program that imports us may have its own.
    with _setting_folder:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            return cast(F, numba.njit(cache=bool(folder), **_OPTIONS)(function))
        finally:
            numba.config.CACHE_DIR = usual


@cache
def _folder_for(module: str) -> str:
    """In the first place that can be written, or empty if there is none."""
    chosen = numba.config.CACHE_DIR
    places = [Path(chosen)] if chosen else []
    places += [Path(__file__).with_name("__pycache__"), platformdirs.user_cache_path("voiceline")]
    for place in places:
        folder = place / "voiceline-kernels" / _digest(module)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            os.utime(folder)
            _remove_unused(folder.parent)
            return str(folder)
    return ""


@cache
def _remove_unused(folders: Path) -> None:
    """By their age, since other versions of voiceline may be using the same place."""
    for folder in folders.iterdir():
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _KEPT_UNUSED:
                shutil.rmtree(folder)


def _digest(module: str) -> str:
    """Of a module's source, and that of every module of ours that it imports, however deeply."""
    modules = [module]
    for name in modules:
        modules += sorted(_imports(name).difference(modules))
    return hashlib.sha256(b"".join(map(_source, modules))).hexdigest()[:16]


@cache
def _imports(module: str) -> set[str]:
    names = []
    for statement in ast.parse(_source(module)).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (parent := statement.module):
            names += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return {name for name in names if name.startswith("voiceline.") and name in sys.modules}


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


class _Progress(event.Listener):  # type: ignore[misc]
    """Says in the log that kernels are being compiled, which takes a while."""

    started, report_at = 0, 0.0

    def on_start(self, compiling: Any) -> None:
        if not str(compiling.data["dispatcher"].py_func.__module__).startswith("voiceline."):
            return
        self.started += 1
        if time.monotonic() > self.report_at:
            self.report_at = time.monotonic() + _REPORT_EVERY
            log.info("compiling numerical code that is not cached yet: function %d", self.started)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Progress())
