"""Weighing a take against a template with the two fitted networks."""

from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.aligned.adaptation import widening
from voiceline.dsp.engines.aligned.calibration import Qualities, kinship_from, terms
from voiceline.dsp.engines.aligned.cepstra import gaps_among
from voiceline.dsp.engines.aligned.comparison import MEASURES, Pairing, compare_as_heard
from voiceline.dsp.engines.aligned.features import Features
from voiceline.dsp.engines.aligned.model import AlignedModel
from voiceline.dsp.engines.aligned.networks import Runner, evidence_from
from voiceline.dsp.engines.aligned.traits import inputs_of, trait_gap
from voiceline.dsp.speech.frames import Frames

_GAPS = gaps_among(MEASURES)


class Sayings(NamedTuple):
    """The mean of this many takes."""

    features: Features
    takes: int = 1


class Scorer:
    def __init__(self, model: AlignedModel) -> None:
        self.model, self._words = model, np.array(model.same_phrase, np.float32)
        self._encode, self._vote = Runner(model.encoder), Runner(model.voter)

    def compare(self, templates: Sequence[Sayings], take: Features) -> list[Pairing]:
        """The take beside each template."""
        heard, paths = self._encode(inputs_of(take, templates[0].features)), []
        for features, takes in templates:
            path = compare_as_heard(features, take, takes)
            gap = trait_gap(self._encode(inputs_of(features, take)), heard, path.i, path.j)
            paths.append(path._replace(trait_gap=gap))
        return paths

    def sketch(self, features: Features) -> Frames:
        """The traits in each eighth of the phrase, which need no alignment to be compared."""
        traits = self._encode(inputs_of(features, features))
        sums: Frames = np.add.reduceat(traits, np.arange(8) * len(traits) // 8).ravel()
        return sums / np.linalg.norm(sums)

    def votes(self, path: Pairing) -> Frames:
        """For each slot: the voter's vote, and the logarithm of that vote's weight."""
        return self._vote(path.measures)

    def evidence(self, path: Pairing, wider: float = 0) -> float:
        votes = self._vote(path.measures + np.float32(wider) * _GAPS)
        return evidence_from(votes, path.trait_gap + wider)

    def wording(self, path: Pairing) -> Frames:
        """For each slot. The mean is positive if both sides hold the same words, in any voices."""
        return path.measures @ self._words

    def parts(self, paths: Sequence[Pairing], qualities: Qualities, learnt: float) -> list[float]:
        """They add up to the log-likelihood ratio. The first path is with the customer's template.

        The rest are with the cohort's. `learnt` is as `widening` has it.
        """
        own = self.evidence(paths[0], widening(qualities.takes, learnt))
        rivals = [*map(self.evidence, paths[1:])]
        return [*map(mul, terms(own, rivals, qualities), self.model.calibration)]

    def kinship(self, one: Sayings, other: Sayings) -> float | None:
        """How alike two customers are; None if they say other words, or are one person."""
        paths = self.compare([one], other.features) + self.compare([other], one.features)
        if sum(self.wording(path).sum() for path in paths) <= 0:
            return None
        return kinship_from(map(self.evidence, paths), self.model.same_person)
