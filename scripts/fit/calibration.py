"""The constants that follow the networks, from evidence by networks that never heard the corpus."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from scripts.fit.comparisons import FAILED
from scripts.fit.regression import regress
from scripts.fit.training import weights_of
from voiceline.dsp.engines.aligned.calibration import TERMS, terms

NEAREST, FARTHEST = -1, 1
INSTALLATIONS = (*((others, NEAREST) for others in (0, 0, 3, 7, 14, 14)), (14, FARTHEST))
"""What calibration must serve: the number of other customers, and which make the cohort."""

STRANGERS = 0.25  # the share of their claims that is used

SHIFT = 0.1
"""Another language or line moves all evidence up or down by about this. A cohort cancels it."""

TWINS_LET_IN = 0.1


class Claims(NamedTuple):
    shifted: np.ndarray
    terms: np.ndarray
    owner: np.ndarray
    weight: np.ndarray

    again: np.ndarray
    """Whether the claim before was by the same caller on the same template."""

    usual: np.ndarray
    """Whether the cohort is of the nearest customers, as the service would choose it."""


def fit_same_words(groups, columns, let_in):
    """The weight of each measure, such that this share of pairs with other words come above 0."""
    same, other = [], []
    for group in (group for group in groups if group.other_words):
        means = group.measures[group.kin].mean(2, np.float32)
        same.append((means + means.swapaxes(0, 1))[np.triu(group.kin != FAILED, 1)][::4] / 2)
        other.append(group.other_words)
    if not other:
        raise SystemExit("too few words: no two groups could be given different phrases")
    same, other = np.concatenate(same), np.concatenate(other)
    is_same, used = np.arange(len(same) + len(other)) < len(same), np.r_[same, other][:, columns]
    weights = np.zeros(same.shape[1])
    weights[columns] = regress(used, is_same, np.ones(len(is_same)), ridge=1e-4)
    weights[-1] -= np.quantile(other @ weights, 1 - let_in)
    return weights


def fit_same_person(evidence):
    """`evidence` has that of every comparison, by group."""
    twins = [found[pair].mean() for group, found in evidence.items() for pair in group.twins]
    return np.quantile(twins, TWINS_LET_IN)


def claims_in(group, evidence, weight, same_person, cohort_size, rng):
    """Each customer's claims in installations of every size."""
    claims, kinship = evidence[group.claims], (evidence[group.kin] + evidence[group.kin.T]) / 2
    names, found = np.array([person.name for person in group.customers]), []
    for n, person in enumerate(group.customers):
        for population, end in INSTALLATIONS:
            others = rng.permutation(np.delete(range(len(names)), n))[:population]
            others = others[kinship[n, others] < same_person]
            cohort = others[np.argsort(end * kinship[n, others])][:cohort_size]
            callers = {person.name, *rng.choice(group.callers, round(STRANGERS * len(names)))}
            asked = np.isin(group.callers, sorted(callers - {*names[cohort]}))
            qualities, callers = group.qualities[n], group.callers[asked]
            shifted = claims[:, asked] + rng.normal(0, SHIFT)
            columns = terms(shifted[n], shifted[cohort], qualities)
            as_heard = terms(claims[n, asked], claims[cohort][:, asked], qualities)
            again = np.r_[False, callers[1:] == callers[:-1]]
            rows = (np.transpose(np.broadcast_arrays(*each)) for each in (columns, as_heard))
            usual = np.full(len(again), end == NEAREST)
            found.append((*rows, callers == person.name, again, usual))
    *rows, owner, again, usual = map(np.concatenate, zip(*found, strict=True))
    weight /= np.where(owner, owner.sum(), (~owner).sum())
    return Claims(*rows, owner, weight, again, usual)


def simulated_claims(evidence, same_person, cohort_size):
    rng, weights = np.random.default_rng(0), weights_of(evidence)
    return {
        group: claims_in(group, found, weight, same_person, cohort_size, rng)
        for (group, found), weight in zip(evidence.items(), weights, strict=True)
    }


def fit_calibration(claims, left_out, threshold, let_in):
    """`calibration` and `second_take`, from the claims in each group of the other corpora.

    Scores are then lowered until only this share of strangers reach the threshold.
    """
    claims = {group: own for group, own in claims.items() if group.corpus != left_out} or claims
    shifted, rows, owner, weight, again, _ = map(np.concatenate, zip(*claims.values(), strict=True))
    odds = regress(shifted, owner, weight)
    means = (rows[again] + rows[np.roll(again, -1)]) @ odds / 2
    gain, offset = regress(np.c_[means, np.ones(len(means))], owner[again], weight[again])

    calibration = odds.copy()
    for term, company in ("constant", 0), ("company", 1):
        excess = _highest(claims, calibration, company, let_in) - threshold
        calibration[list(TERMS).index(term)] -= excess
    return calibration, (gain, offset + (gain - 1) * np.mean(rows @ (odds - calibration)))


def _highest(claims, calibration, company, let_in):
    """The score that lets few enough strangers in: the mean over the corpora."""
    scores = defaultdict(list)
    for group, (_, rows, owner, *_, usual) in claims.items():
        chosen = usual & ~owner & (rows[:, list(TERMS).index("company")] == company)
        scores[group.corpus] += [*rows[chosen] @ calibration]
    return np.mean([np.quantile(own, 1 - let_in) for own in scores.values()])
