"""A short form of scripts/bench/habits.py, on real speakers whom nothing was tuned on."""

import pytest

from scripts.bench import habits
from scripts.bench.habits import Sample
from scripts.rigs.needs import need_digits


@pytest.fixture(autouse=True)
def corpora():
    need_digits()


@pytest.mark.slow
def test_owners_get_in_with_each_habit():
    figures = list(habits.each(Sample(5, "report")))
    assert [figure.name for figure in figures] == list(habits.EACH)
    assert [(figure.name, figure.reasons) for figure in figures if figure.value < 4] == []


@pytest.mark.slow
def test_owners_get_in_with_habits_mixed_on_field_lines():
    (figure,) = habits.mixed(Sample(54, "report"))
    assert figure.value >= 48, figure.reasons


@pytest.mark.slow
@pytest.mark.parametrize(("part", "size"), [(habits.strangers, 40), (habits.recordings, 15)])
def test_strangers_and_recordings_stay_out(part, size):
    assert {figure.value for figure in part(Sample(size, "report"))} == {0}


@pytest.mark.slow
def test_a_call_and_an_enrolment_are_short():
    """In the call's own seconds, which no machine changes."""
    seconds = [figure.value for figure in habits.seconds(Sample(3))]
    assert [took <= most for took, most in zip(seconds, (15, 24, 100), strict=True)] == [True] * 3
