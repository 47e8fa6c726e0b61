"""Train a network that turns the measures of a comparison into votes."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from scripts.fit.comparisons import FAILED
from scripts.fit.training import descend, rounded, seed, weights_of
from voiceline.dsp.engines.aligned.networks import Network

STEPS, BATCH, RATE = 1000, 256, 0.015
DECAY, JITTER = 1.3, 0.08  # held back less, it does worse on a new corpus
STRANGERS = 6  # for each claim by an owner, mostly from those of a like pitch
GAIN = 12  # from evidence to log odds


def examples_of(group, weight, rng):
    """Measures, what else is known of the template, whether the owner spoke, and a weight."""
    made = np.flatnonzero(group.claims != FAILED)
    claims, owner = group.claims.flat[made], group.owner.flat[made]
    chance = np.exp(-0.5 * np.float64(group.measures[claims, 0, group.PITCH_SHIFT])) * ~owner
    count = min(STRANGERS * owner.sum(), (~owner).sum())
    chosen = np.r_[
        np.flatnonzero(owner), rng.choice(len(claims), count, False, chance / sum(chance))
    ]
    known = [(15 * own.agreement, 6 / own.takes - 2) for own in group.qualities]
    return (
        group.measures[claims[chosen]],
        np.float32(known)[made[chosen] // len(group.callers)],
        np.float32(owner[chosen]),
        weight / np.where(owner[chosen], owner.sum(), count),
    )


def train_voter(groups, units, steps=STEPS):
    rng, weighted = seed(), zip(groups, weights_of(groups), strict=True)
    parts = zip(*(examples_of(*each, rng) for each in weighted), strict=True)
    measures, known, owner, weight = (torch.from_numpy(np.concatenate(part)) for part in parts)
    sample = measures[::10].flatten(0, 1).double()
    mean, spread = sample.mean(0).float(), sample.std(0).float() + 1e-3
    mean[-1], spread[-1] = 0, 1  # the constant
    sizes = (len(mean), units), (units, 2), (known.shape[1], 1)
    network = nn.ModuleList(nn.Linear(*size, bias=False) for size in sizes)
    hidden, output, prior = network
    batches = iter(torch.multinomial(weight, steps * BATCH, replacement=True).view(steps, -1))

    def loss():
        batch = next(batches)
        jitter = JITTER * torch.randn(BATCH, 1, len(mean)) * (mean != 0)
        inputs = (measures[batch].float() - mean) / spread + jitter
        votes, trust = output(hidden(inputs).relu()).unbind(2)
        odds = GAIN * (votes * trust.softmax(1)).sum(1) + prior(known[batch])[:, 0]
        return binary_cross_entropy_with_logits(odds, owner[batch])

    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    descend([optimiser], loss, steps)
    weights = hidden.weight.T / spread[:, None]
    return Network(*map(rounded, (weights, -mean @ weights, output.weight.T, np.zeros(2))))
