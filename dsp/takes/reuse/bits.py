"""Words of 64 bits, which fingerprints are made of."""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.jit import kernel

Words = NDArray[np.uint64]

_PAIRS, _FOURS, _EIGHTS, _BYTES = (np.uint64((2**64 - 1) // n) for n in (3, 5, 17, 255))


@kernel
def ones(word: np.uint64) -> int:
    """How many bits are set. The compiler knows this way of counting, and emits one instruction."""
    word -= word >> np.uint64(1) & _PAIRS
    word = (word & _FOURS) + (word >> np.uint64(2) & _FOURS)
    word = (word + (word >> np.uint64(4))) & _EIGHTS
    return int(np.int64(word * _BYTES >> np.uint64(56)))
