"""Bits packed into words."""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.jit import kernel

Words = NDArray[np.uint64]


@kernel
def ones(word: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
