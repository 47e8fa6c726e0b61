import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from voiceline.ivr.evaluation.bootstrap import Bootstrap, Estimate
from voiceline.ivr.evaluation.rates import Scores, equal_error_rate

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=20)


def test_a_case_small_enough_to_check_on_paper():
    curve = Scores(owners=[3, 5, 6, 7], strangers=[0, 1, 2, 4]).curve()
    assert curve.equal_error_rate == 0.25
    assert curve.at(3) == (0.25, 0)
    assert curve.min_dcf == 0.25
    assert curve.threshold_for(0.1) == 5


@pytest.mark.parametrize(
    ("owners", "strangers", "rate"), [([1], [0], 0), ([0], [1], 1), ([1, 1], [1], 0.5)]
)
def test_scores_that_are_apart_reversed_or_tied(owners, strangers, rate):
    assert equal_error_rate(owners, strangers) == rate


def test_normal_scores_give_the_rate_that_theory_does():
    owners, strangers = np.random.default_rng(0).normal([[3], [0]], 1, (2, 50_000))
    assert equal_error_rate(owners, strangers) == pytest.approx(norm.cdf(-1.5), abs=0.003)


@given(scores, scores, st.integers(-14, 14).map(lambda halves: halves / 2))
def test_the_errors_at_any_threshold_are_those_that_counting_gives(owners, strangers, threshold):
    counted = np.mean(np.array(strangers) >= threshold), np.mean(np.array(owners) < threshold)
    assert Scores(owners, strangers).curve().at(threshold) == pytest.approx(counted)


@given(scores, scores)
def test_a_weight_counts_as_that_many_copies(owners, strangers):
    weights = np.arange(len(owners)) % 3 + 1
    weighed = Scores(owners, strangers).curve(owners=weights * 1.0)
    np.testing.assert_allclose(weighed, Scores(np.repeat(owners, weights), strangers).curve())


def false_rejects(owners):
    """At a threshold of 0, from a row of scores for each speaker."""
    trials = [(f"s{n}", f"s{n}", score) for n, row in enumerate(owners) for score in row]
    bootstrap = Bootstrap([*trials, *((f"s{n}", f"s{n - 1}", -1) for n in range(1, 20))], seed=0)
    [resampled] = bootstrap.resample(lambda curve: curve.at(0)[1:])
    return bootstrap.estimate(bootstrap.curve.at(0)[1], resampled, len(trials))


def test_errors_that_come_from_few_speakers_give_a_wider_interval():
    owners = np.ones((20, 20))
    owners[:4] = -1
    bunched, spread = false_rejects(owners), false_rejects(owners.T)
    assert bunched.value == spread.value == pytest.approx(0.2)
    assert bunched.high - bunched.low > 0.25
    assert spread.high - spread.low < 0.01


def test_no_errors_is_not_taken_for_certainty():
    assert false_rejects(np.ones((20, 5))) == Estimate(0, 0, 0.03)


def test_the_interval_usually_holds_the_true_rate():
    rng, truth = np.random.default_rng(0), norm.cdf(-1 / np.sqrt(2))
    corpora = (rng.normal(1, 1, (30, 1)) + rng.normal(0, 1, (30, 8)) for _ in range(100))
    assert sum(rate.low <= truth <= rate.high for rate in map(false_rejects, corpora)) >= 88
