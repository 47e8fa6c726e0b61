"""Prompted digits: who said them, and whether they are the ones asked for. See docs/digits.md."""

from collections.abc import Sequence
from functools import cache
from math import fsum
from operator import mul
from statistics import fmean

import msgspec
import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.aligned.model import weigh
from voiceline.dsp.engines.base import (
    DigitsEngine,
    Neighbour,
    Strictness,
    TemplateError,
    Thresholds,
)
from voiceline.dsp.engines.digits.alignment import Alignment, align, meeting, misfit, realign
from voiceline.dsp.engines.digits.features import DigitsFeatures, features_of
from voiceline.dsp.engines.digits.fusion import DigitsScore
from voiceline.dsp.engines.digits.learning import adapted, marked, merged
from voiceline.dsp.engines.digits.measures import COLOUR, SPREAD_OF_SCRIPT, colour_gaps, measure
from voiceline.dsp.engines.digits.model import COHORT, DigitsModel, read_model, terms
from voiceline.dsp.engines.digits.template import DigitsTemplate
from voiceline.dsp.speech.frames import Frames
from voiceline.dsp.takes.take import Take

__all__ = ["Digits", "DigitsFeatures", "DigitsScore", "DigitsTemplate", "digits_engine"]

ACCEPT: dict[Strictness, float] = {"lenient": 1.0, "standard": 2.8, "strict": 5.5}
"""For the digits alone."""

DOUBT, ADAPT = -3.0, 9.0

TOLERANCE = 5.0
"""The `misfit` up to which the words are those asked for."""

ODD_WORDS, ODD_VOICE = -3.0, -2.0
"""The scores below which a string, against the rest of its enrolment, is asked for again."""

NO_FIT = DigitsScore(-20.0, -100.0)
"""For a take that is too short to hold the digits."""

Strings = Sequence[tuple[str, DigitsFeatures]]
Cohort = Sequence[Neighbour[DigitsTemplate]]


class Digits(DigitsEngine[DigitsFeatures, DigitsTemplate]):
    """Stateless and deterministic, so that one instance serves every thread."""

    name = "digits"
    version = 1
    cohort_size = COHORT

    def __init__(self, model: DigitsModel | None = None) -> None:
        self.model = model or read_model()
        self._shapes = np.array(self.model.shapes, np.float32)
        self._hidden = np.array(self.model.hidden, np.float32)
        self._output = np.array(self.model.output, np.float32)

    def analyse(self, samples: Samples) -> DigitsFeatures:
        """Find the speech in a recording and measure it, or raise `NoSpeechError`."""
        return self.analyse_take(Take(samples))

    def analyse_take(self, take: Take) -> DigitsFeatures:
        return features_of(take)

    def odd_string(self, strings: Strings) -> int | None:
        """The index of the string with wrong digits or another voice, or None if all agree."""
        voice, words = np.transpose(self.agreement(strings))
        if words.min() < ODD_WORDS:
            return int(words.argmin())
        return int(voice.argmin()) if voice.min() < ODD_VOICE else None

    def agreement(self, strings: Strings) -> list[DigitsScore]:
        """The score of each string of an enrolment against the others."""
        found = marked(strings)
        return [
            self.score(merged(found[:n] + found[n + 1 :] or found), digits, take, ())
            for n, (digits, take) in enumerate(strings)
        ]

    def enrol(self, strings: Strings) -> DigitsTemplate:
        """Build a template from (digits, take) pairs, whatever they are like."""
        return merged(marked(strings))

    def kinship(self, one: DigitsTemplate, other: DigitsTemplate) -> float | None:
        """How alike two customers are; None if they speak two languages, or are one person."""
        both_ways = [self._measure(path) for path in meeting(one, other)]
        if not both_ways or np.concatenate(both_ways).mean(0) @ self.model.same_language <= 0:
            return None
        kinship = fmean(map(self._weigh, both_ways))
        return kinship if kinship < self.model.same_person else None

    def score(
        self, template: DigitsTemplate, digits: str, take: DigitsFeatures, cohort: Cohort
    ) -> DigitsScore:
        """Judge a take for which these digits were asked. The cohort may be short or empty."""
        if not (path := self.align(template, digits, take)):
            return NO_FIT
        measures, rivals, kinships = self._measure(path), [], []
        for other in cohort[:COHORT]:
            if theirs := self.align(other.template, digits, take):
                rivals.append(self._weigh(self._measure(theirs)))
                kinships.append(other.kinship)
        found = terms(
            evidence=self._weigh(measures),
            rivalry=fmean(rivals or [0]),
            kinships=kinships,
            spread=float(measures[0, SPREAD_OF_SCRIPT]),
            sayings=template.sayings,
        )
        voice = fsum(map(mul, found, self.model.calibration))
        return DigitsScore(voice, TOLERANCE - misfit(template, path))

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        """For the voice on the digits alone."""
        accept = ACCEPT[strictness]
        return Thresholds(DOUBT if takes == 1 else accept, accept, ADAPT)

    def adapt(self, template: DigitsTemplate, digits: str, take: DigitsFeatures) -> DigitsTemplate:
        """The template after these digits have learnt from a confidently accepted take."""
        path = align(template.script(digits), take) if template.knows(digits) else None
        return adapted(template, digits, path) if path else template

    def dump(self, template: DigitsTemplate) -> bytes:
        return msgspec.msgpack.encode(template)

    def load(self, data: bytes, version: int) -> DigitsTemplate:
        """The reverse of `dump`, or `TemplateError`."""
        if version != self.version:
            raise TemplateError(f"a template of unknown format {self.name} {version}")
        try:
            return msgspec.msgpack.decode(data, type=DigitsTemplate)
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error

    def align(
        self, template: DigitsTemplate, digits: str, take: DigitsFeatures
    ) -> Alignment | None:
        """Where the digits lie in a take, if they can. Nothing fitted is used."""
        return realign(template.script(digits), take) if template.knows(digits) else None

    def _measure(self, path: Alignment) -> Frames:
        measures, colour = measure(path)
        measures[:, COLOUR] = colour_gaps(colour, self._shapes)
        return measures

    def _weigh(self, measures: Frames) -> float:
        return weigh(measures, self._hidden, self._output)


@cache
def digits_engine() -> Digits:
    return Digits()
