"""Measures by name. A slot is a record of 32-bit floats, and a network sees it as a row."""

import numpy as np
from numpy.typing import NDArray

from voiceline.dsp.speech.frames import Frames

Slots = NDArray[np.void]


def width_of(slot: np.dtype[np.void]) -> int:
    """How many measures a slot holds."""
    return slot.itemsize // np.dtype(np.float32).itemsize


def as_matrix(slots: Slots) -> Frames:
    return slots.view(np.float32).reshape(len(slots), -1)


def columns_of(slot: np.dtype[np.void], *names: str) -> list[int]:
    """Where these fields lie in a row of `as_matrix`."""
    (numbered,) = np.arange(width_of(slot), dtype=np.float32).view(slot)
    return [int(column) for name in names for column in numbered[name].flat]
