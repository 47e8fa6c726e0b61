"""What a line reports besides audio."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key:
    """One press of one of `0123456789*#ABCD`."""

    key: str


@dataclass(frozen=True)
class Played:
    """One piece of queued audio has gone out, or was dropped."""


@dataclass(frozen=True)
class HungUp:
    reason: str = "hung_up"
