from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.plan import LARGEST_GROUP, Protocol, plan
from voiceline.ivr.evaluation.splits import Method

corpora = st.lists(st.integers(1, 12), min_size=1, max_size=8).map(
    lambda counts: {f"s{n}": count for n, count in enumerate([4, *counts])}
)
protocols = st.builds(
    Protocol,
    method=st.sampled_from([method for method in Method if method is not Method.RESUBSTITUTION]),
    takes=st.integers(1, 8),
    seed=st.integers(0, 9),
)


def trials_of(folds):
    claims = (claim for fold in folds for claim in fold.claims)
    return [(c, claim.speaker, claim.take) for claim in claims for c in claim.customers]


@given(corpora, protocols)
def test_no_stranger_is_enrolled_and_no_owner_is_tested_on_their_enrolment(counts, protocol):
    for enrolments, claims in plan(counts, protocol):
        for customer, takes in enrolments.items():
            assert len(takes) >= min(protocol.fewest_takes, counts[customer] - 1)
        for speaker, take, second, customers in claims:
            assert set(customers) <= set(enrolments)
            assert speaker not in enrolments or customers == [speaker]
            assert not {take, second} & set(enrolments.get(speaker, []))
            assert take != second


@given(corpora, protocols)
def test_no_trial_is_made_twice_and_everybody_is_somebodys_stranger(counts, protocol):
    trials = trials_of(plan(counts, protocol))
    able = {speaker for speaker, count in counts.items() if protocol.can_enrol(count)}
    assert max(Counter(trials).values()) == 1
    assert {customer for customer, speaker, _ in trials if customer == speaker} == able
    strangers = {speaker for customer, speaker, _ in trials if customer != speaker}
    assert strangers == set(counts) - (able if len(able) == 1 else set())


def test_a_large_corpus_keeps_every_owners_trial_and_draws_the_strangers_by_the_seed():
    counts = {f"s{n}": 10 for n in range(250)}
    first, again, other = (plan(counts, Protocol(trials=5000, seed=seed)) for seed in (1, 1, 2))
    by_owner = Counter(customer == speaker for customer, speaker, _ in trials_of(first))
    assert first == again != other
    assert by_owner[True] == 250 * 5
    assert by_owner[False] == pytest.approx(5000, rel=0.05)
    assert max(len(fold.enrolments) for fold in first) <= LARGEST_GROUP


@pytest.mark.parametrize(
    ("counts", "cause"),
    [({"a": 10}, "two or more speakers"), ({"a": 1, "b": 1}, "no speaker has 2 takes")],
)
def test_too_little_speech_is_refused(counts, cause):
    with pytest.raises(InputError, match=cause):
        plan(counts, Protocol())
