"""How every kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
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
    return cast(F, compiled)
