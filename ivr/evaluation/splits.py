"""The four ways to divide samples between design and test (Sarma and Venugopal 1977, II)."""

from enum import StrEnum
from typing import NamedTuple

ROTATIONS = 5


class Method(StrEnum):
    HOLD_OUT = "hold-out"
    """H: design on the first samples and test on the rest."""

    ROTATION = "rotation"
    """Pi: hold out each fifth in turn."""

    LEAVE_ONE_OUT = "leave-one-out"
    """U: hold out each sample in turn."""

    RESUBSTITUTION = "resubstitution"
    """R: test on the design samples themselves, which flatters."""


class Split(NamedTuple):
    design: list[int]
    test: list[int]


def splits(method: Method, count: int, most: int) -> list[Split]:
    """Divide two or more samples, designing on at most `most`: those just before the test."""
    samples = list(range(count))
    if method is Method.RESUBSTITUTION:
        return [Split(samples[:most], samples[:most])]
    if method is Method.HOLD_OUT:
        blocks = [(min(most, count - 1), count)]
    else:
        parts = min(ROTATIONS, count) if method is Method.ROTATION else count
        blocks = [(count * n // parts, count * (n + 1) // parts) for n in range(parts)]
    return [
        Split((samples[stop:] + samples[:start])[-most:], samples[start:stop])
        for start, stop in blocks
    ]
