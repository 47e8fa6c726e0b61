"""Finds the weights for a speaker model by logistic regression, from claims of known truth."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from voiceline.dsp.engines.digits import NO_FIT
from voiceline.dsp.engines.fused.weights import Findings, Weights

SHIFT = 0.12
"""Another language or handset takes every likeness about this share nearer to 1, or further."""

CAUTION = {"phrase": 0.5, "digits": 2.0}
"""What every score gives up, since new callers are harder to tell apart than those of a fit."""

CAUTION_ALONE = 0.3
"""What it gives up besides, if there is no cohort."""

_OWNERS = 0.25  # their share of the loss
_DOUBT = 2.0  # the usual sway of a term over the score, before any claim is seen
_OURS_ALONE = np.array([1.0, 0, 0, 0, 0, 0, 0])
_CONSTANT, _IN_COMPANY = 2, 6


def fit_weights(part: str, claims: ArrayLike, by_owner: ArrayLike) -> Weights:
    """From a row of `Findings` for each claim. Few claims leave the weights near our own score."""
    own, likeness, crowd, share = np.transpose(np.asarray(claims, float))
    shift = np.random.default_rng(0).normal(0, SHIFT, len(own))
    found = Findings(own, likeness + shift * (1 - likeness), crowd + shift * (1 - crowd), share)
    of_voice = (own != 0) & (own > NO_FIT.score)  # those two scores speak of the words
    terms = np.column_stack(np.broadcast_arrays(*found.terms()))[of_voice]
    weights = _regress(terms, np.asarray(by_owner, bool)[of_voice])
    weights[_CONSTANT] -= CAUTION[part] + CAUTION_ALONE
    weights[_IN_COMPANY] += CAUTION_ALONE
    rounded = weights.round(4).tolist()
    return Weights(tuple(rounded[: _CONSTANT + 1]), tuple(rounded[_CONSTANT + 1 :]))


def _regress(terms: NDArray[np.float64], owner: NDArray[np.bool_]) -> NDArray[np.float64]:
    share = np.where(owner, _OWNERS / owner.sum(), (1 - _OWNERS) / (~owner).sum())
    sign, prior = np.where(owner, 1, -1), np.log(_OWNERS / (1 - _OWNERS))
    ridge = terms.var(0) * _OWNERS / owner.sum() / _DOUBT**2

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margin, gap = sign * (terms @ weights + prior), weights - _OURS_ALONE
        slope = ridge * gap - (share * sign * expit(-margin)) @ terms
        return share @ np.logaddexp(0, -margin) + ridge @ gap**2 / 2, slope

    return np.array(minimize(loss, _OURS_ALONE, jac=True, tol=1e-8).x)
