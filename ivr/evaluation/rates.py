"""Error rates of scores, where higher means more alike. Every rate is a fraction."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]

FALSE_ACCEPT_COST = 9.9
"""In false rejects, by NIST's costs of 2008: a miss 10, a false alarm 1, one owner in 100."""


class Curve(NamedTuple):
    """Both errors, if scores at or above each threshold are accepted. The last accepts nobody."""

    thresholds: Values
    false_accepts: Values
    false_rejects: Values

    @property
    def equal_error_rate(self) -> float:
        """Where the two errors cross, between the thresholds on either side."""
        gap = self.false_rejects - self.false_accepts
        after = int(np.argmax(gap >= 0))
        around = slice(after - 1, after + 1)
        return float(np.interp(0, gap[around], self.false_rejects[around]))

    @property
    def min_dcf(self) -> float:
        """The least detection cost, where rejecting everybody costs 1."""
        return float((self.false_rejects + FALSE_ACCEPT_COST * self.false_accepts).min())

    def at(self, threshold: float) -> tuple[float, float]:
        """The false accepts and the false rejects."""
        place = np.searchsorted(self.thresholds[:-1], threshold)
        return float(self.false_accepts[place]), float(self.false_rejects[place])

    def threshold_for(self, false_accepts: float) -> float:
        """The lowest that lets in no more than this share of strangers."""
        return float(self.thresholds[np.argmax(self.false_accepts <= false_accepts)])


class Scores:
    """Owners' and strangers' scores, ranked once so that a bootstrap can weigh them cheaply."""

    def __init__(self, owners: ArrayLike, strangers: ArrayLike) -> None:
        distinct = np.union1d(owners, strangers).astype(np.float64)
        self._thresholds = np.append(distinct, np.nextafter(distinct[-1], np.inf))
        self._owners = np.searchsorted(distinct, owners)
        self._strangers = np.searchsorted(distinct, strangers)

    def curve(self, owners: Values | None = None, strangers: Values | None = None) -> Curve:
        """Optionally with a weight for each score."""
        accepted = 1 - self._share_below(self._strangers, strangers)
        return Curve(self._thresholds, accepted, self._share_below(self._owners, owners))

    def _share_below(self, ranks: NDArray[np.intp], weights: Values | None) -> Values:
        below = np.bincount(ranks + 1, weights, len(self._thresholds)).cumsum()
        return np.asarray(below / below[-1])


def equal_error_rate(owners: ArrayLike, strangers: ArrayLike) -> float:
    return Scores(owners, strangers).curve().equal_error_rate
