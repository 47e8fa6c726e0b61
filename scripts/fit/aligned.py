"""Fit the engine `aligned`, and with it the encoder of traits."""

import numpy as np

from scripts.fit import calibration, encoder, voter
from scripts.fit.comparisons import Comparisons
from scripts.fit.groups import FEWEST, groups_of
from scripts.fit.training import each_left_out, rounded
from voiceline.dsp.engines.aligned import ACCEPT, COHORT
from voiceline.dsp.engines.aligned.cohesion import weakest_cut
from voiceline.dsp.engines.aligned.comparison import SLOT, compare
from voiceline.dsp.engines.aligned.features import features_of
from voiceline.dsp.engines.aligned.model import AlignedModel
from voiceline.dsp.engines.aligned.networks import Runner
from voiceline.dsp.engines.aligned.template import template_of
from voiceline.dsp.engines.aligned.traits import inputs_of, trait_gap
from voiceline.dsp.engines.slots import columns_of

UNITS = 32  # a larger voter does worse on a new corpus

STRANGERS_LET_IN, OTHER_PHRASES_LET_IN, HONEST_FOUND_ODD = 0.0025, 0.01, 0.07
"""Shares over all groups, most of which are on harsher lines than usual."""

OF_THE_WORDS = columns_of(SLOT, "spectrum", "stalls", "constant")
"""Pitch says nothing of the words."""


class Phrases(Comparisons):
    (PITCH_SHIFT,) = columns_of(SLOT, "pitch_shift")

    def __init__(self, group, elsewhere=None):
        """`elsewhere` is a group that says other words."""
        super().__init__(group, template_of)
        self.called_by([person.name for person in group.people for _ in person.tests])
        self._paths, self.enrolments = [], []
        merged = [(template.features, template.merged) for template in self.templates]
        self.claims = self._table(merged, [t for person in group.people for t in person.tests])
        self.kin = self._table(merged, [features for features, _ in merged])
        for own, person in zip(merged, self.customers, strict=True):
            if len(person.tests) > 1:
                twin = template_of(person.tests)
                there = self._add(own, twin.features)
                self.twins.append([there, self._add((twin.features, twin.merged), own[0])])
            if len(takes := person.enrolment) > 2:
                self.enrolments.append(self._table([(take, 1) for take in takes], takes))
        self.measures = np.array(self.measures)
        if elsewhere:
            self._set_beside([person for person in elsewhere.people if person.enrolment])

    def trait_gaps(self, network):
        encode = Runner(network)
        return [
            trait_gap(encode(inputs_of(a, b)), encode(inputs_of(b, a)), *steps)
            for a, b, steps in self._paths
        ]

    def _table(self, templates, takes):
        return np.array([[self._add(template, take) for take in takes] for template in templates])

    def _add(self, template, take):
        features, merged = template
        path = compare(features, take, merged)
        self._paths.append((features, take, np.array([path.i, path.j], np.int16)))
        self.measures.append(path.measures.astype(np.float16))
        return len(self._paths) - 1

    def _set_beside(self, others):
        """Each customer beside themselves, if they are there, and beside one other."""
        for n, (person, one) in enumerate(zip(self.customers, self.templates, strict=True)):
            same = [other for other in others if other.name == person.name]
            for other in (template_of(each.enrolment) for each in (*same, others[n % len(others)])):
                both_ways = (one, other), (other, one)
                found = [compare(a.features, b.features, a.merged).measures for a, b in both_ways]
                self.other_words.append(np.mean(found, (0, 1)))


def gather(corpora, effort=1):
    """Each group is set beside the latest of its corpus that shares no word with it."""
    for corpus in (corpus for corpus in corpora if corpus.kind != "digits"):
        groups = list(groups_of(corpus, features_of, effort))
        if not groups:
            raise SystemExit(f"too few speakers of {corpus.name}: {FEWEST} must repeat a phrase")
        for n, group in enumerate(groups):
            before = (groups[n - back] for back in range(1, len(groups)))
            yield Phrases(group, next((g for g in before if not g.words & group.words), None))


def evidence_in(group, encoding, voting):
    return group.evidence(voting, group.trait_gaps(encoding))


def fit(corpora, effort=1):
    """A model for each corpus that was left out, and under None the one that knows them all."""
    groups, networks = list(gather(corpora, effort)), {}
    for name, kept in each_left_out(groups, "the phrase"):
        networks[name] = (
            encoder.train_encoder(kept, round(effort * encoder.STEPS)),
            voter.train_voter(kept, UNITS, round(effort * voter.STEPS)),
        )
    evidence = {g: evidence_in(g, *networks[g.corpus]) for g in groups if g.kind != "moods"}
    return calibrated(networks, evidence)


def calibrated(networks, evidence):
    same_phrase = calibration.fit_same_words(evidence, OF_THE_WORDS, OTHER_PHRASES_LET_IN)
    same_person = calibration.fit_same_person(evidence)
    tables = (found[table] for group, found in evidence.items() for table in group.enrolments)
    odd = np.quantile([weakest_cut((t + t.T) / 2)[0] for t in tables], HONEST_FOUND_ODD)
    claims, models = calibration.simulated_claims(evidence, same_person, COHORT), {}
    for name, pair in networks.items():
        weights = calibration.fit_calibration(claims, name, ACCEPT["standard"], STRANGERS_LET_IN)
        models[name] = AlignedModel(*pair, *map(rounded, (*weights, same_phrase, same_person, odd)))
    return models
