"""Sarma and Venugopal, "Performance evaluation of automatic speaker verification systems" (1977).

Samples are the rows of an array. The first class is "accept" and the second "reject".
"""

import warnings
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from voiceline.ivr.evaluation.rates import Values
from voiceline.ivr.evaluation.splits import Method, splits

SAMPLES_PER_FEATURE = 3
"""Foley's rule for each class."""

# By optimal error and features: test and design error for 10 and 10 samples, then for 8 and 32.
TABLE_ONE = {
    (0.3, 1): ((0.3081, 0.2947), (0.3059, 0.2915)),
    (0.3, 4): ((0.3468, 0.2480), (0.3831, 0.2536)),
    (0.3, 8): ((0.3723, 0.2040), (0.4499, 0.2158)),
    (0.3, 16): ((0.3986, 0.1448), (0.5382, 0.1621)),
    (0.2, 1): ((0.2058, 0.1939), (0.2045, 0.1984)),
    (0.2, 4): ((0.2304, 0.1696), (0.2482, 0.1701)),
    (0.2, 8): ((0.2544, 0.1435), (0.2995, 0.1485)),
    (0.2, 16): ((0.2871, 0.1050), (0.3843, 0.1150)),
}
TABLE_SIZES = (10, 10), (8, 32)


class SampleSizeWarning(UserWarning):
    """A classifier has too few design samples for its number of features."""


class Classifier(NamedTuple):
    """Picks the class whose mean is nearer by Mahalanobis distance: a linear discriminant.

    Leading axes of the samples hold separate problems, so that a simulation needs no loop.
    """

    direction: Values
    midpoint: Values

    distance: Values
    """The paper's delta, estimated: the Mahalanobis distance between the two means."""

    @classmethod
    def design(
        cls, first: Values, second: Values, covariance: Values | None = None
    ) -> "Classifier":
        """The covariance is pooled from the samples, unless it is known."""
        one, two = first.mean(axis=-2, keepdims=True), second.mean(axis=-2, keepdims=True)
        if covariance is None:
            spread = np.concatenate([first - one, second - two], axis=-2)
            covariance = spread.mT @ spread / max(spread.shape[-2] - 2, 1)
        direction = (one - two) @ np.linalg.pinv(covariance, hermitian=True)
        return cls(direction, (one + two) / 2, np.sqrt(np.vecdot(direction, one - two))[..., 0])

    def margins(self, samples: Values) -> Values:
        """Positive for those that it puts in the first class."""
        return np.asarray(np.vecdot(samples - self.midpoint, self.direction))


class Errors(NamedTuple):
    first: float
    """Of the first class on its own. It is the smaller, so `overall` hides its errors."""

    second: float
    overall: float


def f_ratios(classes: Sequence[Values]) -> Values:
    """For each feature, the variance of the classes' means over the mean variance within one."""
    between = np.var([samples.mean(axis=0) for samples in classes], axis=0, ddof=1)
    within = np.mean([samples.var(axis=0, ddof=1) for samples in classes], axis=0)
    return np.asarray(between / np.maximum(within, 1e-30))


def best_features(classes: Sequence[Values], count: int) -> NDArray[np.intp]:
    return np.argsort(-f_ratios(classes), kind="stable")[:count]


def estimate(first: Values, second: Values, method: Method, features: int | None = None) -> Errors:
    """A classifier's errors by one of the four methods, using the best features or all.

    Features are chosen afresh from each design set: choosing them from all would leak the test.
    """
    if min(len(first), len(second)) < 4:
        raise ValueError("each class needs four samples, so that two are left to design on")
    features = min(features or first.shape[1], first.shape[1])
    # Interleaved, so that any block of samples holds its share of both classes.
    places = [(np.arange(len(samples)) + 0.5) / len(samples) for samples in (first, second)]
    order = np.argsort(np.concatenate(places), kind="stable")
    samples, is_first = np.vstack([first, second])[order], order < len(first)

    most = (len(samples) + 1) // 2 if method is Method.HOLD_OUT else len(samples)
    wrong, tested, fewest = np.zeros(len(samples), np.bool_), [], len(samples)
    for design, test in splits(method, len(samples), most):
        one, two = samples[design][is_first[design]], samples[design][~is_first[design]]
        chosen = best_features([one, two], features)
        margins = Classifier.design(one[:, chosen], two[:, chosen]).margins(
            samples[test][:, chosen]
        )
        wrong[test] = (margins > 0) != is_first[test]
        tested += test
        fewest = min(fewest, len(one), len(two))
    if fewest < SAMPLES_PER_FEATURE * features:
        message = (
            f"{fewest} design samples of a class for {features} features: with fewer than "
            f"{SAMPLES_PER_FEATURE} for each, the error on the design set is far too low"
        )
        warnings.warn(message, SampleSizeWarning, stacklevel=2)
    wrong, is_first = wrong[tested], is_first[tested]
    return Errors(*(float(part.mean()) for part in (wrong[is_first], wrong[~is_first], wrong)))


def speaker_errors(speakers: Sequence[Values], method: Method, features: int) -> Errors:
    """The mean over speakers, each as "accept" against all the others as "reject" (III)."""
    errors = [
        estimate(own, _in_turn([*speakers[:n], *speakers[n + 1 :]]), method, features)
        for n, own in enumerate(speakers)
    ]
    return Errors(*np.mean(errors, axis=0).tolist())


def _in_turn(speakers: Sequence[Values]) -> Values:
    """Everybody's samples, first takes first, so that a design set hears every speaker."""
    turns = np.concatenate([np.arange(len(samples)) for samples in speakers])
    return np.vstack(speakers)[np.argsort(turns, kind="stable")]


class Cell(NamedTuple):
    """One case of Table I. Both errors are those of the first class."""

    optimal: float
    features: int
    sizes: tuple[int, int]
    paper_test: float
    test: float
    paper_design: float
    design: float


def table_one(seed: int = 0, runs: int = 20_000) -> list[Cell]:
    """Table I by simulation, beside the paper's figures."""
    rng, cells = np.random.default_rng(seed), []
    for (optimal, features), column in product(TABLE_ONE, range(len(TABLE_SIZES))):
        sizes, paper = TABLE_SIZES[column], TABLE_ONE[optimal, features][column]
        test, design = simulate(optimal, features, sizes, runs, rng)
        cells.append(Cell(optimal, features, sizes, paper[0], test, paper[1], design))
    return cells


def simulate(
    optimal: float, features: int, sizes: tuple[int, int], runs: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The first class's expected test and design error, for normal classes of known covariance."""
    first, second = (rng.standard_normal((runs, size, features)) for size in sizes)
    second[..., 0] -= 2 * ndtri(optimal)
    classifier = Classifier.design(first, second, np.eye(features))
    # New samples of the first class have normal margins, so their error needs no test set.
    test = ndtr(-classifier.margins(np.zeros(features))[:, 0] / classifier.distance)
    return float(test.mean()), float((classifier.margins(first) <= 0).mean())
