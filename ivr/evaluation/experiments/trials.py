"""The trials that both papers run: each customer's later takes in turn, and impostors' beside."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from voiceline.dsp.engines.classic import equal_error_threshold
from voiceline.ivr.evaluation.rates import Values, equal_error_rate

T = TypeVar("T")

Speakers = Sequence[Sequence[T]]
"""Each speaker's takes of one phrase, in the order spoken."""

TRAINING = 5
IMPOSTORS = 16  # for each customer, so that the work grows only as the corpus does


class History(NamedTuple):
    """One customer's trials."""

    distances: Values
    """A row for each trial: the customer's distance, then each impostor's."""

    thresholds: Values
    """That in force at each trial."""

    @property
    def ratios(self) -> Values:
        return self.distances / self.thresholds[:, None]


class Percentages(NamedTuple):
    """In percent."""

    rejected: float
    accepted: float

    @property
    def mean(self) -> float:
        return (self.rejected + self.accepted) / 2


def errors(ratios: Iterable[Values], threshold: float = 1) -> Percentages:
    """Of some customers' `History.ratios` together."""
    inside = np.vstack(list(ratios)) <= threshold
    return Percentages(100 * float(1 - inside[:, 0].mean()), 100 * float(inside[:, 1:].mean()))


def equal_error(histories: Sequence[History]) -> float:
    """In percent, with the best threshold for each customer found after the event."""
    scores = (-history.distances for history in histories)
    return 100 * float(np.mean([equal_error_rate(s[:, 0], s[:, 1:].ravel()) for s in scores]))


def balanced(histories: Sequence[History]) -> list[History]:
    """With every threshold scaled by the one factor that makes the two errors equal."""
    ratios = np.vstack([history.ratios for history in histories])
    factor = equal_error_threshold(ratios[:, 0], ratios[:, 1:].ravel())
    return [History(distances, factor * thresholds) for distances, thresholds in histories]


def deferring(histories: Sequence[History], margin: float) -> tuple[float, Percentages]:
    """The percentage of customers' trials deferred, and the errors, if a distance within this
    fraction of the threshold is averaged with that of the same speaker's next take."""
    first = np.vstack([history.ratios[:-1] for history in histories])
    second = np.vstack([history.ratios[1:] for history in histories])
    deferred = abs(first - 1) < margin
    ratios = np.where(deferred, (first + second) / 2, first)
    return 100 * float(deferred[:, 0].mean()), errors([ratios])


def others(everyone: Sequence[T], customer: int, most: int) -> list[T]:
    """Those who follow the customer, going round."""
    return [*everyone[customer + 1 :], *everyone[:customer]][:most]


def claims(speakers: Speakers[T], customer: int, turn: int, first: int = TRAINING) -> list[T]:
    """The customer's take at this turn, then each impostor's; none is one before `first`."""
    claimants = [speakers[customer], *others(speakers, customer, IMPOSTORS)]
    return [takes[first + (turn - first) % (len(takes) - first)] for takes in claimants]
