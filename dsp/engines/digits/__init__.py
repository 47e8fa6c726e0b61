"""Prompted digits: who said them, and whether they are the ones asked for. See docs/engine.md."""

from collections.abc import Sequence
from math import fsum
from operator import mul
from typing import NamedTuple

import msgspec
import numpy as np

from voiceline.dsp.audio import RATE, Samples
from voiceline.dsp.engines.aligned import model as phrase
from voiceline.dsp.engines.aligned.adaptation import MOST_TAKES, widening
from voiceline.dsp.engines.aligned.calibration import kinship_from, terms
from voiceline.dsp.engines.aligned.cepstra import gaps_among
from voiceline.dsp.engines.aligned.networks import Network, Runner, evidence_from
from voiceline.dsp.engines.base import (
    Engine,
    Match,
    Neighbour,
    Strictness,
    TemplateError,
    Thresholds,
)
from voiceline.dsp.engines.digits.alignment import Alignment, align, meeting, misfit, realign
from voiceline.dsp.engines.digits.features import DigitsFeatures, features_of
from voiceline.dsp.engines.digits.learning import adapted, marked, merged
from voiceline.dsp.engines.digits.locating import gaps_in
from voiceline.dsp.engines.digits.measures import (
    COLOUR,
    MEASURES,
    colour_gaps,
    measure,
    trait_gap_along,
)
from voiceline.dsp.engines.digits.model import DigitsModel, read_model
from voiceline.dsp.engines.digits.template import DigitsTemplate
from voiceline.dsp.engines.gaps import is_loud, without
from voiceline.dsp.speech.frames import HOP
from voiceline.dsp.takes.take import WHOLE, Stretches, Take

ACCEPT: dict[Strictness, float] = {"lenient": 1.0, "standard": 2.8, "strict": 5.5}
"""For the digits alone."""

DOUBT, ADAPT = -3.0, 9.0

COHORT = 3

TOLERANCE = 4.0
"""The `misfit` up to which the words are those asked for."""

ODD_WORDS, ODD_VOICE = -2.5, -2.0
"""The scores below which a string, against the rest of its enrolment, is asked for again."""

_SURE_WORDS = 2.0  # to leave out a loud sound among or after them, which may be a wrong digit

NO_FIT = Match(-20.0, -100.0)
"""For a take that is too short to hold the digits."""

_GAPS = gaps_among(MEASURES)

Cohort = Sequence[Neighbour[DigitsTemplate]]


class String(NamedTuple):
    digits: str
    """Those that were asked for."""

    features: DigitsFeatures


class Digits(Engine[String, DigitsTemplate]):
    """Scores are natural logarithms of the likelihood ratio, owner to stranger."""

    name = "digits"
    version = 2
    factor = "digits"
    cohort_size = COHORT
    gives_log_odds = True

    def __init__(self, model: DigitsModel | None = None, encoder: Network | None = None) -> None:
        self.model = model or read_model()
        self._shapes = np.array(self.model.shapes, np.float32)
        self._vote = Runner(self.model.voter)
        self._encode = Runner(encoder or phrase.read_model().encoder)

    def analyse(self, samples: Samples, digits: str = "") -> String:
        return self.analyse_take(Take(samples), digits)

    def analyse_take(self, take: Take, digits: str = "") -> String:
        return String(digits, take.once(features_of))

    def locate(self, template: DigitsTemplate, take: Take, digits: str = "") -> Stretches:
        if not template.knows(digits):
            return WHOLE
        gaps, peak = gaps_in(template, digits, take)
        if not gaps or (found := without(take, gaps, peak)) == WHOLE:
            return WHOLE
        match = self.match_take(template, self.analyse_take(take.only(found), digits), ())
        least = _SURE_WORDS if any(gap.first and is_loud(gap, peak) for gap in gaps) else ODD_WORDS
        return found if match.score > DOUBT and match.words > least else WHOLE

    def odd_take(self, takes: Sequence[String]) -> int | None:
        """The index of the string with wrong digits or another voice, or None if all agree."""
        found = marked(takes)
        matches = (
            self.match_take(merged(found[:n] + found[n + 1 :] or found), take, ())
            for n, take in enumerate(takes)
        )
        voice, words = np.transpose([(match.score, match.words) for match in matches])
        if words.min() < ODD_WORDS:
            return int(words.argmin())
        return int(voice.argmin()) if voice.min() < ODD_VOICE else None

    def enrol(self, takes: Sequence[String]) -> DigitsTemplate:
        return merged(marked(takes))

    def kinship(self, one: DigitsTemplate, other: DigitsTemplate) -> float | None:
        """How alike two enrolments are; None if they speak two languages, or are one person."""
        pair = [msgspec.structs.replace(each, current=each.enrolled) for each in (one, other)]
        both_ways = meeting(*pair)
        if sum(measure(path)[0].mean(0) @ self.model.same_language for path in both_ways) <= 0:
            return None
        return kinship_from(map(self._evidence, both_ways), self.model.same_person)

    def score(self, template: DigitsTemplate, takes: Sequence[String], cohort: Cohort) -> float:
        """Of the voice in the last string."""
        return self.match_take(template, takes[-1], cohort).score

    def match_take(self, template: DigitsTemplate, take: String, cohort: Cohort) -> Match:
        if not (path := self.align(template, *take)):
            return NO_FIT
        own = self._evidence(path, widening(template.sayings, template.learnt))
        paths = (self.align(other.template, *take) for other in cohort[:COHORT])
        rivals = [self._evidence(theirs) for theirs in paths if theirs]
        voice = fsum(map(mul, terms(own, rivals, template.qualities), self.model.calibration))
        return Match(voice, TOLERANCE - misfit(template, path))

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        """For the voice on the digits alone."""
        accept = ACCEPT[strictness]
        return Thresholds(DOUBT if takes == 1 else accept, accept, ADAPT)

    def adapt(self, template: DigitsTemplate, take: String, cohort: Cohort) -> DigitsTemplate:
        """The template after these digits have learnt from a confidently accepted take."""
        digits, features = take
        whole = template.knows(digits) and not features.openings
        path = align(template.script(digits), features) if whole else None
        return adapted(template, digits, path) if path else template

    def digit_times(self, template: DigitsTemplate, take: String) -> list[tuple[str, float, float]]:
        if not (path := self.align(template, *take)):
            return []
        places = path.script.pauses.cumsum()[path.states] - 1
        times = path.take.times[path.frames] * HOP / RATE
        spans = {place: times[places == place] for place in np.unique(places)}
        return [(take.digits[place], span.min(), span.max()) for place, span in spans.items()]

    def dump(self, template: DigitsTemplate) -> bytes:
        return msgspec.msgpack.encode(template)

    def load(self, data: bytes, version: int) -> DigitsTemplate:
        self.check_version(version)
        try:
            template = msgspec.msgpack.decode(data, type=DigitsTemplate)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error
        if version < 2 and template.current != template.enrolled:
            return msgspec.structs.replace(template, learnt=MOST_TAKES)  # it kept no count
        return template

    def align(
        self, template: DigitsTemplate, digits: str, take: DigitsFeatures
    ) -> Alignment | None:
        """Where the digits lie in a take, if they can. Nothing fitted is used."""
        return realign(template.script(digits), take) if template.knows(digits) else None

    def _evidence(self, path: Alignment, wider: float = 0) -> float:
        measures, colour = measure(path)
        measures[:, COLOUR] = colour_gaps(colour, self._shapes)
        votes = self._vote(measures + np.float32(wider) * _GAPS)
        return evidence_from(votes, trait_gap_along(path, self._encode))
