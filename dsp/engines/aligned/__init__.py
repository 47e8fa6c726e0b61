"""The default engine. docs/engine.md explains it, and docs/accuracy.md measures it."""

from collections.abc import Sequence
from itertools import permutations
from math import fsum
from operator import mul
from statistics import fmean

import msgspec
import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.account import Account, Words
from voiceline.dsp.engines.aligned.account import TERM_NAMES, warp_of, words_in_any_voice
from voiceline.dsp.engines.aligned.adaptation import MOST_TAKES, widened
from voiceline.dsp.engines.aligned.comparison import (
    Pairing,
    compare,
    compare_as_heard,
    stretches_of,
)
from voiceline.dsp.engines.aligned.features import Features, features_of, times_of
from voiceline.dsp.engines.aligned.locating import frames_of_phrase
from voiceline.dsp.engines.aligned.model import (
    COHORT,
    AlignedModel,
    caution,
    cohort_score_of,
    read_model,
    terms,
    votes,
    weakest_cut,
    weigh,
    wording,
)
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

ADAPT = 8.0
"""Odds of 3,000 to 1 before a take may change a template."""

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
        self.coverage = coverage
        self.model = model or read_model()
        self._hidden = np.array(self.model.hidden, np.float32)
        self._output = np.array(self.model.output, np.float32)
        self._words = np.array(self.model.same_phrase, np.float32)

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
        path = self.compare(template, answer)
        if fsum(self._parts(template, answer, path.measures, ())) < ACCEPT["lenient"] - DEFERRAL:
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
            measures = compare(takes[a], takes[b]).measures
            found = np.array([self._weigh(measures), wording(measures, self._words)])
            tables[:, [a, b], [b, a]] += found[:, None] / 2
        if words.sum(1).min() < OTHER_WORDS * (len(takes) - 1):
            return int(words.sum(1).argmin())
        cohesion, odd = weakest_cut(evidence)
        return odd if cohesion < self.model.odd else None

    def enrol(self, takes: Sequence[Features]) -> AlignedTemplate:
        return template_of(agreeing(self, takes))

    def kinship(self, one: AlignedTemplate, other: AlignedTemplate) -> float | None:
        """By the enrolments, so that adaptation takes nobody out of a cohort."""
        pair = [msgspec.structs.replace(each, current=each.enrolled) for each in (one, other)]
        both_ways = [self.compare(a, b.features).measures for a, b in permutations(pair)]
        kinship = fmean(map(self._weigh, both_ways))
        same_phrase = wording(np.concatenate(both_ways), self._words) > 0
        return kinship if same_phrase and kinship < self.model.same_person else None

    def score(self, template: AlignedTemplate, takes: Sequence[Features], cohort: Cohort) -> float:
        ratio = fmean(self._ratio(template, take, cohort) for take in takes)
        gain, offset = self.model.second_take
        return ratio if len(takes) == 1 else gain * ratio + offset

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        accept = ACCEPT[strictness]
        return Thresholds(accept - DEFERRAL if takes == 1 else accept, accept, ADAPT)

    def adapt(self, template: AlignedTemplate, take: Features, cohort: Cohort) -> AlignedTemplate:
        path = compare(template.features, take, template.merged)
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
        path, parts = self.compare(template, take), dict.fromkeys(TERM_NAMES, 0.0)
        *weighed, margin = self._parts(template, take, path.measures, cohort)
        for name, part in zip(TERM_NAMES, weighed, strict=True):
            parts[name] += part
        parts["Safety margin, wider for a brief or noisy phrase"] = margin
        if (ratio := fsum(parts.values())) <= 0:
            said = words_in_any_voice(template, take, self._words)
        elif (said := self._said(template, path)) != "right":
            parts["Penalty for not saying the whole phrase"] = -ratio
        cast = votes(path.measures, self._hidden, self._output)
        return Account(parts, warp_of(template.features, take, path, times_of(heard), cast), said)

    def words(self, template: AlignedTemplate, take: Features) -> Words:
        """Whether a take holds the whole phrase. `fused` asks it of takes that score under 0."""
        return self._said(template, self.compare(template, take))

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

    def compare(self, template: AlignedTemplate, take: Features) -> Pairing:
        """All that is known of a take beside a template, before anything fitted is used."""
        return compare_as_heard(template.features, take, template.merged)

    def stretches(self, template: AlignedTemplate, take: Features) -> Frames:
        """What `Coverage` weighs."""
        return self._stretches(template, self.compare(template, take))

    def _stretches(self, template: AlignedTemplate, path: Pairing) -> Frames:
        slots = votes(path.measures, self._hidden, self._output)
        slots[:, 1] = path.measures @ self._words
        return stretches_of(template.features, path, slots)

    def _ratio(self, template: AlignedTemplate, take: Features, cohort: Cohort) -> float:
        path = self.compare(template, take)
        ratio = fsum(self._parts(template, take, path.measures, cohort))
        return 0 if ratio > 0 and self._said(template, path) != "right" else ratio

    def _parts(
        self, template: AlignedTemplate, take: Features, measures: Frames, cohort: Cohort
    ) -> list[float]:
        """Each of the `terms` by its weight, and then what `caution` takes off."""
        cohort = cohort[:COHORT] if len(cohort) > 1 else ()  # one neighbour proves nothing
        frames = template.length
        rivals = [self._weigh(self.compare(other.template, take).measures) for other in cohort]
        found = terms(
            evidence=self._weigh(widened(measures, template.merged, template.learnt)),
            cohort_score=cohort_score_of(rivals),
            kinships=[other.kinship for other in cohort],
            agreement=template.agreement,
            merged=template.merged,
            frames=frames,
        )
        return [*map(mul, found, self.model.calibration), -caution(measures, frames)]

    def _said(self, template: AlignedTemplate, path: Pairing) -> Words:
        if not wording(path.measures, self._words) > 0:
            return "other"
        if self.coverage and not self.coverage.is_whole(self._stretches(template, path)):
            return "part"
        return "right"

    def _weigh(self, measures: Frames) -> float:
        return weigh(measures, self._hidden, self._output)
