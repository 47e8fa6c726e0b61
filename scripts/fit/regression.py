"""Logistic regression, for the weights that turn terms into a log-likelihood ratio."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

OWNERS = 0.25
"""Their share of the weight: to accept a stranger costs more than the reverse."""


def regress(terms, owner, weight, ridge=1e-7):
    share = np.where(owner, OWNERS / weight[owner].sum(), (1 - OWNERS) / weight[~owner].sum())
    spread = np.sqrt(np.mean(np.square(terms), 0)) + 1e-9
    inputs, truth, weight, spread = (
        torch.tensor(np.float64(each)) for each in (terms / spread, owner, weight * share, spread)
    )
    found = torch.zeros_like(spread, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [found], max_iter=400, tolerance_change=1e-12, line_search_fn="strong_wolfe"
    )

    def loss():
        optimiser.zero_grad()
        odds = inputs @ found + np.log(OWNERS / (1 - OWNERS))
        total = binary_cross_entropy_with_logits(odds, truth, weight, reduction="sum")
        total = total + ridge / 2 * (found / spread).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return (found / spread).detach().numpy()
