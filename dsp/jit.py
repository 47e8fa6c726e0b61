"""How every kernel is compiled."""

import ast
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Everything in fastmath but the promise of no NaN or infinity, which doubt must survive.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: F) -> F:
    """Compile with numba: cached on disk, and without the GIL so that calls run in parallel."""
    compiled = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    with suppress(RuntimeError):  # with nowhere to write a cache, compile at every start
        compiled.enable_caching()
        # numba watches only the kernel's own file, but compiles in constants and kernels from
        # others. It has no public way to name them.
        compiled._cache._cache_file._source_stamp = _digest(function.__module__)
    return cast(F, compiled)


@cache
def _digest(module: str) -> bytes:
    """Of a module's source, and that of every module of ours that it imports, however deeply."""
    modules = [module]
    for name in modules:
        modules += sorted(_imports(name).difference(modules))
    return hashlib.sha256(b"".join(map(_source, modules))).digest()


@cache
def _imports(module: str) -> set[str]:
    names = []
    for statement in ast.parse(_source(module)).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and (parent := statement.module):
            names += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return {name for name in names if name.startswith("voiceline.") and name in sys.modules}


def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()
