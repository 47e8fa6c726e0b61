"""What the training of the networks has in common."""

import numpy as np
import torch
from torch.optim.lr_scheduler import OneCycleLR

WEIGHTS = {"words": 1, "phrases": 1, "digits": 3, "calls": 0.5, "moods": 0.2}
"""What a corpus of each kind counts for. Acted moods differ far more than a caller's do."""


def weights_of(groups):
    """For each group, its share of its corpus's weight."""
    corpora = [(group.corpus, group.kind) for group in groups]
    return np.array([WEIGHTS[kind] / corpora.count((name, kind)) for name, kind in corpora])


def each_left_out(groups, engine):
    """The name of each corpus, and then None, with the groups of all the others."""
    for name in *dict.fromkeys(group.corpus for group in groups), None:
        print(f"fitting {engine}" + (f" without {name}" if name else " on everything"), flush=True)
        yield name, [group for group in groups if group.corpus != name]


def seed():
    """So that the same speech gives the same weights."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return np.random.default_rng(0)


def descend(optimisers, loss_of_a_batch, steps):
    """Each rate rises to its optimiser's, and then falls away."""
    schedules = [
        OneCycleLR(each, each.defaults["lr"], steps, pct_start=0.1, cycle_momentum=False)
        for each in optimisers
    ]
    for _ in range(steps):
        loss_of_a_batch().backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()


def rounded(numbers):
    """As they are written."""
    if isinstance(numbers, torch.Tensor):
        numbers = numbers.detach().numpy()
    return np.round(np.float64(numbers), 5).tolist()
