"""The default engine. docs/engine.md explains it, and docs/accuracy.md measures it."""

from collections.abc import Sequence
from itertools import permutations
from math import fsum
from statistics import fmean

import msgspec
import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.account import Account, Words
from voiceline.dsp.engines.aligned.account import warp_of, words_in_any_voice
from voiceline.dsp.engines.aligned.adaptation import MOST_TAKES
from voiceline.dsp.engines.aligned.calibration import TERMS
from voiceline.dsp.engines.aligned.cohesion import weakest_cut
from voiceline.dsp.engines.aligned.comparison import Pairing, stretches_of
from voiceline.dsp.engines.aligned.features import Features, features_of, times_of
from voiceline.dsp.engines.aligned.locating import frames_of_phrase
from voiceline.dsp.engines.aligned.model import AlignedModel, read_model
from voiceline.dsp.engines.aligned.scorer import Sayings, Scorer
from voiceline.dsp.engines.aligned.template import (
    KEPT_TAKES,
    AlignedTemplate,
    adapted,
    renewed,
    template_of,
)
from voiceline.dsp.engines.base import (
    Engine,
    Neighbour,
    Strictness,
    TemplateError,
    Thresholds,
    agreeing,
)
from voiceline.dsp.engines.coverage import Coverage, read_coverage
from voiceline.dsp.engines.gaps import gaps_around, is_loud, peak_at, without
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.takes.take import WHOLE, Stretches, Take

ACCEPT: dict[Strictness, float] = {"lenient": 0.5, "standard": 2.3, "strict": 5.0}

DEFERRAL = 6.0
"""A take this far below the threshold still earns another."""

SECOND_TRY = 1.0
"""How much more two takes must score, since a stranger gets a second chance too."""

ADAPT = 8.0
"""Odds of 3,000 to 1 before a take may change a template."""

COHORT = 4

COVERAGE = read_coverage("aligned")

OTHER_WORDS = -1.7
"""The `wording` below which a take, against the rest of its enrolment, is another phrase."""

Cohort = Sequence[Neighbour[AlignedTemplate]]


class Aligned(Engine[Features, AlignedTemplate]):
    """Scores are natural logarithms of the likelihood ratio, owner to stranger."""

    name = "aligned"
    version = 4
    first_version = 2
    cohort_size = COHORT
    gives_log_odds = True

    def __init__(
        self, model: AlignedModel | None = None, coverage: Coverage | None = COVERAGE
    ) -> None:
        """Without `coverage`, a part of the phrase may pass for the whole."""
        self.coverage, self.scorer = coverage, Scorer(model or read_model())

    def analyse(self, samples: Samples) -> Features:
        return self.analyse_take(Take(samples))

    def analyse_take(self, take: Take, digits: str = "") -> Features:
        return take.once(features_of)

    def locate(self, template: AlignedTemplate, take: Take, digits: str = "") -> Stretches:
        if (said := frames_of_phrase(template.features, take)) is None:
            return WHOLE
        gaps, peak = gaps_around(take, said), peak_at(take, said)
        if (found := without(take, gaps, peak)) == WHOLE:
            return WHOLE
        answer = self.analyse_take(take.only(found))
        [path] = self.compare(template, answer)
        if fsum(self._parts(template, [path])) < ACCEPT["lenient"] - DEFERRAL:
            return WHOLE
        # Among other words, some may have been picked to stand in for a part that is missing.
        if self.coverage and any(is_loud(gap, peak) for gap in gaps):
            return found if self.coverage.is_certain(self._stretches(template, path)) else WHOLE
        return found

    def odd_take(self, takes: Sequence[Features]) -> int | None:
        if len(takes) < 2:
            return None
        evidence, words = tables = np.zeros((2, len(takes), len(takes)))
        for a, b in permutations(range(len(takes)), 2):
            [path] = self.scorer.compare([Sayings(takes[a])], takes[b])
            wording = self.scorer.wording(path).mean()
            found = np.array([self.scorer.evidence(path), wording])
            tables[:, [a, b], [b, a]] += found[:, None] / 2
        if words.sum(1).min() < OTHER_WORDS * (len(takes) - 1):
            return int(words.sum(1).argmin())
        cohesion, odd = weakest_cut(evidence)
        return odd if cohesion < self.scorer.model.odd else None

    def enrol(self, takes: Sequence[Features]) -> AlignedTemplate:
        return template_of(agreeing(self, takes))

    def kinship(self, one: AlignedTemplate, other: AlignedTemplate) -> float | None:
        """By the enrolments, so that adaptation takes nobody out of a cohort."""
        pair = (Sayings(each.enrolled_features, each.merged) for each in (one, other))
        return self.scorer.kinship(*pair)

    def sketch(self, template: AlignedTemplate) -> Frames:
        return self.scorer.sketch(template.enrolled_features)

    def score(self, template: AlignedTemplate, takes: Sequence[Features], cohort: Cohort) -> float:
        ratio = fmean(self._ratio(template, take, cohort) for take in takes)
        gain, offset = self.scorer.model.second_take
        return ratio if len(takes) == 1 else gain * ratio + offset

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        accept = ACCEPT[strictness]
        if takes == 1:
            return Thresholds(accept - DEFERRAL, accept, ADAPT)
        return Thresholds(accept + SECOND_TRY, accept + SECOND_TRY, ADAPT)

    def adapt(self, template: AlignedTemplate, take: Features, cohort: Cohort) -> AlignedTemplate:
        [path] = self.compare(template, take._replace(openings=()))
        if self.coverage and not self.coverage.is_certain(self._stretches(template, path)):
            return template
        if template.dated:
            return self.adapt(renewed(template), take, cohort)
        return adapted(template, take, path)

    def kept_takes(self, template: AlignedTemplate) -> list[Features]:
        return template.takes

    def explain(self, template: AlignedTemplate, samples: Samples, cohort: Cohort) -> Account:
        heard = Take(samples)
        take = features_of(heard)
        paths, parts = self.compare(template, take, cohort), dict.fromkeys(TERMS.values(), 0.0)
        for name, part in zip(TERMS.values(), self._parts(template, paths), strict=True):
            parts[name] += part
        path = paths[0]
        if (ratio := fsum(parts.values())) <= 0:
            said = words_in_any_voice(template, take, self.scorer)
        elif (said := self._said(template, path)) != "right":
            parts["Penalty for not saying the whole phrase"] = -ratio
        cast = self.scorer.votes(path)
        return Account(parts, warp_of(template.features, take, path, times_of(heard), cast), said)

    def words(self, template: AlignedTemplate, take: Features) -> Words:
        """Whether a take holds the whole phrase. `fused` asks it of takes that score under 0."""
        return self._said(template, *self.compare(template, take))

    def dump(self, template: AlignedTemplate) -> bytes:
        return msgspec.msgpack.encode(template)

    def load(self, data: bytes, version: int) -> AlignedTemplate:
        self.check_version(version)
        try:
            template = msgspec.msgpack.decode(data, type=AlignedTemplate)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error
        if version < 4 and template.merged == KEPT_TAKES and template.current != template.enrolled:
            return msgspec.structs.replace(template, learnt=MOST_TAKES)  # it kept no count
        return template

    def stretches(self, template: AlignedTemplate, take: Features) -> Frames:
        """What `Coverage` weighs."""
        return self._stretches(template, *self.compare(template, take))

    def compare(
        self, template: AlignedTemplate, take: Features, cohort: Cohort = ()
    ) -> list[Pairing]:
        """The take beside the template, and then beside each of the cohort."""
        templates = [template, *(other.template for other in cohort[:COHORT])]
        return self.scorer.compare([Sayings(t.features, t.merged) for t in templates], take)

    def _stretches(self, template: AlignedTemplate, path: Pairing) -> Frames:
        slots = self.scorer.votes(path)
        slots[:, 1] = self.scorer.wording(path)
        return stretches_of(template.features, path, slots)

    def _ratio(self, template: AlignedTemplate, take: Features, cohort: Cohort) -> float:
        paths = self.compare(template, take, cohort)
        ratio = fsum(self._parts(template, paths))
        return 0 if ratio > 0 and self._said(template, paths[0]) != "right" else ratio

    def _parts(self, template: AlignedTemplate, paths: Sequence[Pairing]) -> list[float]:
        return self.scorer.parts(paths, template.qualities, template.learnt)

    def _said(self, template: AlignedTemplate, path: Pairing) -> Words:
        if not self.scorer.wording(path).mean() > 0:
            return "other"
        if self.coverage and not self.coverage.is_whole(self._stretches(template, path)):
            return "part"
        return "right"
