"""Train the network that finds traits: in a moment of speech, each take must pick out its twin.

All takes in a batch are of the same words, and in step, so only the voice can tell them apart.
"""

from functools import cache

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, one_hot

from scripts.fit.training import descend, rounded, seed
from voiceline.dsp.engines.aligned.comparison import compare
from voiceline.dsp.engines.aligned.features import PITCHES
from voiceline.dsp.engines.aligned.networks import Network
from voiceline.dsp.engines.aligned.template import template_of
from voiceline.dsp.engines.aligned.traits import INPUTS, inputs_of

HIDDEN, TRAITS = 96, 48  # networks ten times as large did no better on other corpora
STEPS, DECAY = 3000, 0.05
MOMENT = 30  # frames
SHARPNESS, MARGIN = 60, 0.02  # a blunter loss learns the corpus, and not the voice

DRIFT = 1.0
"""By about this many of the `PITCHES`, each take is made higher or lower, as on another day."""


@cache
def in_step(group):
    """For each customer, their template and then their tests: (features, the row at each time)."""
    common = template_of([template.features for template in group.templates[:5]]).features
    times = np.arange(len(common.frames))

    def timed(take):
        path = compare(common, take)
        steps = np.searchsorted(path.i, times) + np.searchsorted(path.i, times, "right") - 1
        return take, path.j[steps // 2]

    own = zip(group.templates, group.customers, strict=True)
    return [[*map(timed, (template.features, *person.tests))] for template, person in own]


def batch_of(people, rng):
    """The inputs for one moment of two takes by each person."""
    takes = [own[n] for own in people for n in rng.permutation(len(own))[:2]]
    start = rng.integers(max(len(takes[0][1]) - MOMENT, 0) + 1)
    inputs = np.array([inputs_of(t, t)[rows[start : start + MOMENT]] for t, rows in takes])
    pitches = np.arange(PITCHES)
    moved = np.clip(pitches + rng.normal(0, DRIFT, (len(takes), 1, 1)), 0, PITCHES - 1)
    inputs[..., :PITCHES] @= np.float32(np.maximum(1 - abs(moved - pitches[:, None]), 0))
    return torch.from_numpy(inputs)


def train_encoder(groups, steps=STEPS):
    rng, lessons = seed(), [*map(in_step, groups)]
    sample = torch.cat([batch_of(people, rng).flatten(0, 1)[::8] for people in lessons])
    mean, spread = sample.mean(0), sample.std(0) + 0.05
    first, norm = nn.Linear(INPUTS, HIDDEN, bias=False), nn.BatchNorm1d(HIDDEN)
    network = nn.Sequential(first, norm, nn.ReLU(), last := nn.Linear(HIDDEN, TRAITS))

    def loss():
        inputs = batch_of(lessons[rng.integers(len(lessons))], rng)
        traits = network((inputs.flatten(0, 1) - mean) / spread).unflatten(0, inputs.shape[:2])
        sizes, flat, twin = traits.norm(dim=2), traits.flatten(1), torch.arange(len(inputs)) ^ 1
        cosines = flat @ flat.T / (sizes @ sizes.T) - MARGIN * one_hot(twin)
        return cross_entropy(SHARPNESS * (cosines - 2 * torch.eye(len(twin))), twin)

    optimisers = (  # with AdamW for the first layer too, the traits do worse on other corpora
        torch.optim.Muon([first.weight], 0.02, DECAY, ns_steps=4),
        torch.optim.AdamW(network[1:].parameters(), 0.004, weight_decay=DECAY, fused=True),
    )
    descend(optimisers, loss, steps)
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    hidden = first.weight.T / spread[:, None] * gain
    bias = norm.bias - norm.running_mean * gain - mean @ hidden
    return Network(*map(rounded, (hidden, bias, last.weight.T, last.bias)))
