"""Fit the digits' engine: on single digits joined into strings, and on phrases as long digits.

No string that was spoken whole is used, so that those can measure it.
"""

from itertools import combinations

import msgspec
import numpy as np
from scipy.linalg import eigh

from scripts.fit import calibration, voter
from scripts.fit.comparisons import FAILED, Comparisons
from scripts.fit.groups import groups_of, groups_saying_digits
from scripts.fit.training import each_left_out, rounded, weights_of
from voiceline.dsp.engines.aligned.networks import Runner
from voiceline.dsp.engines.digits import ACCEPT, COHORT
from voiceline.dsp.engines.digits.alignment import meeting, realign
from voiceline.dsp.engines.digits.features import features_of
from voiceline.dsp.engines.digits.learning import marked, merged
from voiceline.dsp.engines.digits.measures import (
    COLOUR,
    SHAPES,
    SLOT,
    colour_gaps,
    measure,
    trait_gap_along,
)
from voiceline.dsp.engines.digits.model import DigitsModel
from voiceline.dsp.engines.slots import columns_of

UNITS = 48
PHRASES = {"words": 0.15, "phrases": 0.3, "calls": 1, "moods": 0.1}
"""The share of each kind's groups that is used."""

TESTS = 3
STRANGERS_LET_IN, OTHER_LANGUAGES_LET_IN = 0.0035, 0.05
OF_THE_WORDS = columns_of(SLOT, "spectrum", "constant")

UNFORESEEN_LINES = 0.05
"""Added to every shape's variance between an owner's calls, as a share of the mean."""


def enrolled(strings):
    return merged(marked(strings))


class Strings(Comparisons):
    (PITCH_SHIFT,) = columns_of(SLOT, "pitch_shift")

    def __init__(self, group, encoder):
        """The encoder has not heard this group's corpus."""
        super().__init__(group, enrolled)
        self.called_by([person.name for person in group.people for _ in person.tests[:TESTS]])
        self._encode, self.trait_gaps, self.colours = Runner(encoder), [], []
        tests = [test for person in group.people for test in person.tests[:TESTS]]
        self.claims = np.array(
            [[self._add(realign(t.script(d), take)) for d, take in tests] for t in self.templates]
        )
        self.kin = np.full((len(self.templates),) * 2, FAILED)
        for (a, one), (b, other) in combinations(enumerate(self.templates), 2):
            self.kin[a, b], self.kin[b, a] = self._meeting(one, other)
        for n, template in enumerate(self.templates if group.kind == "digits" else ()):
            self.twins.append(self._meeting(template, enrolled(self.customers[n].tests)))
            if paths := meeting(template, _renamed(self.templates[n - 1], 1 + n % 9)):
                self.other_words.append(np.mean([measure(path)[0] for path in paths], (0, 1)))
        self.measures, self.colours = np.array(self.measures), np.array(self.colours)

    def coloured(self, shapes):
        self.measures[..., COLOUR] = colour_gaps(self.colours, shapes)[:, None]
        return self

    def _meeting(self, one, other):
        return [*map(self._add, meeting(one, other))] or [FAILED] * 2

    def _add(self, path):
        if not path:
            return FAILED
        measures, colour = measure(path)
        self.measures.append(measures.astype(np.float16))
        self.colours.append(colour)
        self.trait_gaps.append(trait_gap_along(path, self._encode))
        return len(self.colours) - 1


def _renamed(template, turn):
    """As if in another language."""
    words = template.current[turn:] + template.current[:turn]
    return msgspec.structs.replace(template, current=words, enrolled=words)


def gather(corpus, encoder, effort=1):
    if corpus.kind == "digits":
        groups = groups_saying_digits(corpus, features_of, effort)
    else:
        groups = groups_of(corpus, lambda t: ("0", features_of(t)), effort * PHRASES[corpus.kind])
    return [Strings(group, encoder) for group in groups]


def fit_shapes(groups):
    """Where strangers' long-term spectra differ most beside owners' (linear discriminants)."""
    bands = groups[0].colours.shape[1]
    centring, (within, between) = np.eye(bands) - 1 / bands, np.zeros((2, bands, bands))
    weights = weights_of(groups)
    for group, weight in zip(groups, weights / weights.sum(), strict=True):
        for scatter, side in (within, group.owner), (between, ~group.owner):
            colours = group.colours[group.claims[side & (group.claims != FAILED)]] @ centring
            scatter += weight * colours.T @ colours / len(colours)
    within += UNFORESEEN_LINES * within.diagonal().mean() * np.eye(bands)
    return centring @ eigh(between, within)[1][:, : -SHAPES - 1 : -1]


def fit(corpora, encoders, effort=1):
    """As the phrase's `fit`, from the encoder that it made without each corpus."""
    return fitted([g for c in corpora for g in gather(c, encoders[c.name], effort)], effort)


def fitted(groups, effort):
    networks, evidence = {}, {}
    for name, kept in each_left_out(groups, "the digits"):
        shapes = fit_shapes(kept)
        kept = [group.coloured(shapes) for group in kept]
        networks[name] = shapes, voter.train_voter(kept, UNITS, round(effort * voter.STEPS))
        for group in (g for g in groups if g.corpus == name and g.kind != "moods"):
            evidence[group] = group.coloured(shapes).evidence(networks[name][1], group.trait_gaps)
    same_language = calibration.fit_same_words(evidence, OF_THE_WORDS, OTHER_LANGUAGES_LET_IN)
    same_person = calibration.fit_same_person(evidence)
    claims, models = calibration.simulated_claims(evidence, same_person, COHORT), {}
    for name, (shapes, network) in networks.items():
        weights, _ = calibration.fit_calibration(claims, name, ACCEPT["standard"], STRANGERS_LET_IN)
        gates = map(rounded, (same_language, same_person))
        models[name] = DigitsModel(rounded(shapes), network, rounded(weights), *gates)
    return models
