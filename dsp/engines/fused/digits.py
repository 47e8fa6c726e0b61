"""Prompted digits, with the speaker model's help in judging the voice but not the words."""

from collections.abc import Sequence
from typing import Any

from voiceline.dsp.engines import FUSED_DIGITS
from voiceline.dsp.engines.base import DigitsEngine
from voiceline.dsp.engines.digits import NO_FIT, Digits, DigitsScore, digits_engine
from voiceline.dsp.engines.digits.alignment import Alignment
from voiceline.dsp.engines.fused.joining import (
    Cohort,
    FusedFeatures,
    Joining,
    Template,
    joined,
    own_cohort,
)
from voiceline.dsp.engines.fused.model import Model
from voiceline.dsp.engines.fused.weights import Findings, weighed

Strings = Sequence[tuple[str, FusedFeatures]]


class FusedDigits(Joining, DigitsEngine[FusedFeatures, Template]):
    name, version, cohort_size = FUSED_DIGITS, Digits.version, Digits.cohort_size
    own: Digits

    def __init__(self, model: Model | None = None, own: Digits | None = None) -> None:
        super().__init__(model)
        self.own = own or digits_engine()

    def odd_string(self, strings: Strings) -> int | None:
        return self.own.odd_string(_own(strings))

    def enrol(self, strings: Strings) -> Template:
        voice = self._voice_of([take for _, take in strings])
        return Template(self.own.enrol(_own(strings)), voice)

    def score(
        self, template: Template, digits: str, take: FusedFeatures, cohort: Cohort
    ) -> DigitsScore:
        said = self.own.score(template.own, digits, take.own, own_cohort(cohort))
        if said == NO_FIT:
            return said
        found = joined(said.voice, template, take, cohort)
        return said._replace(voice=weighed(found, self.model.fusion.digits))

    def findings(
        self, template: Template, string: tuple[str, FusedFeatures], cohort: Cohort
    ) -> Findings:
        digits, take = string
        said = self.own.score(template.own, digits, take.own, own_cohort(cohort))
        return joined(said.voice, template, take, cohort)

    def adapt(self, template: Template, digits: str, take: FusedFeatures) -> Template:
        own = self.own.adapt(template.own, digits, take.own)
        return Template(own, template.voice.adapted(take.embedding))

    def align(self, template: Template, digits: str, take: FusedFeatures) -> Alignment | None:
        return self.own.align(template.own, digits, take.own)


def _own(strings: Strings) -> list[tuple[str, Any]]:
    return [(digits, take.own) for digits, take in strings]
