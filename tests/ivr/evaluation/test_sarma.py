import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from scipy.stats import f_oneway, multivariate_normal, norm

from voiceline.ivr.evaluation import sarma
from voiceline.ivr.evaluation.splits import Method, splits

MISPRINT = 0.2, 1, (8, 32)
HONEST = Method.HOLD_OUT, Method.ROTATION, Method.LEAVE_ONE_OUT

few_samples = pytest.mark.filterwarnings("ignore::ivr.evaluation.sarma.SampleSizeWarning")


def classes(sizes, features, apart, seed=0):
    rng = np.random.default_rng(seed)
    first, second = (rng.standard_normal((size, features)) for size in sizes)
    second[:, -1] += apart
    return first, second


@pytest.fixture(scope="module")
def table():
    return {cell[:3]: cell for cell in sarma.table_one()}


def test_table_one_repeats_within_five_thousandths(table):
    assert len(table) == 16
    for case, cell in table.items():
        assert cell.test == pytest.approx(cell.paper_test, abs=0.005)
        assert case == MISPRINT or cell.design == pytest.approx(cell.paper_design, abs=0.005)


def test_the_one_figure_that_does_not_repeat_has_two_digits_swapped(table):
    """With one feature, a sample is wrong if its side of the midpoint is not its mean's side."""
    delta, plus, minus = -2 * norm.ppf(0.2), 1 / 8 + 1 / 32, 1 / 8 - 1 / 32
    both = 1 / 8 - minus / 2
    sides = multivariate_normal([delta / 2, delta], [[1 - 1 / 8 + plus / 4, both], [both, plus]])
    exact = sides.cdf([0, np.inf]) + sides.cdf([np.inf, 0]) - 2 * sides.cdf([0, 0])

    assert table[MISPRINT].paper_design == 0.1984
    assert exact == pytest.approx(0.1894, abs=0.0001)
    assert table[MISPRINT].design == pytest.approx(exact, abs=0.005)


def test_the_classifier_picks_the_nearer_mean_by_mahalanobis_distance():
    mixing = np.random.default_rng(1).standard_normal((3, 3))
    first, second = (samples @ mixing for samples in classes((20, 40), 3, apart=1))
    inverse = np.linalg.inv((19 * np.cov(first.T) + 39 * np.cov(second.T)) / 58)
    one, two = first.mean(axis=0), second.mean(axis=0)
    nearer = [mahalanobis(x, one, inverse) < mahalanobis(x, two, inverse) for x in second]

    classifier = sarma.Classifier.design(first, second)

    assert (classifier.margins(second) > 0).tolist() == nearer
    assert classifier.distance == pytest.approx(mahalanobis(one, two, inverse))


def test_f_ratios_are_those_of_an_analysis_of_variance_and_find_the_useful_feature():
    speakers = classes((30, 30), 6, apart=2)
    assert 30 * sarma.f_ratios(speakers) == pytest.approx(f_oneway(*speakers).statistic)
    assert sarma.best_features(speakers, 1).tolist() == [5]


@pytest.mark.parametrize("method", Method)
def test_with_many_samples_every_method_finds_the_optimal_error(method):
    errors = sarma.estimate(*classes((400, 400), 2, apart=1.683), method)
    assert errors.overall == pytest.approx(0.2, abs=0.04)


@few_samples
@pytest.mark.parametrize("method", Method)
def test_only_resubstitution_finds_a_difference_where_there_is_none(method):
    problems = (classes((10, 10), 40, apart=0, seed=seed) for seed in range(20))
    error = np.mean([sarma.estimate(*problem, method, features=6).overall for problem in problems])
    assert error > 0.42 if method in HONEST else error < 0.15


@few_samples
def test_the_overall_error_hides_that_of_a_small_first_class():
    problems = (classes((8, 32), 16, apart=1.049, seed=seed) for seed in range(20))
    errors = [sarma.estimate(*problem, Method.LEAVE_ONE_OUT) for problem in problems]
    first, second, overall = np.mean(errors, axis=0)
    assert overall == pytest.approx(0.2 * first + 0.8 * second)
    assert first > overall + 0.1


def test_fewer_than_three_design_samples_for_each_feature_bring_a_warning():
    problem = classes((12, 40), 4, apart=1)
    with warnings.catch_warnings(action="error"):
        sarma.estimate(*problem, Method.RESUBSTITUTION)
    with pytest.warns(sarma.SampleSizeWarning, match="11 design samples of a class for 4 features"):
        sarma.estimate(*problem, Method.LEAVE_ONE_OUT)


def test_a_class_of_three_is_refused():
    with pytest.raises(ValueError, match="four samples"):
        sarma.estimate(*classes((3, 40), 1, apart=1), Method.HOLD_OUT)


def test_distinct_speakers_are_each_told_from_all_the_rest():
    speakers = np.random.default_rng(0).standard_normal((4, 30, 4)) + 12 * np.eye(4)[:, None]
    assert sarma.speaker_errors(list(speakers), Method.HOLD_OUT, features=4) == (0, 0, 0)


@given(st.sampled_from(HONEST), st.integers(2, 30), st.integers(1, 20))
def test_an_honest_method_tests_no_sample_twice_and_none_that_it_designed_on(method, count, most):
    divided = splits(method, count, most)
    for design, test in divided:
        assert test
        assert not set(design) & set(test)
        assert len(design) == min(most, count - len(test))
    tested = [sample for split in divided for sample in split.test]
    assert tested == list(range(len(divided[0].design) if method is Method.HOLD_OUT else 0, count))
