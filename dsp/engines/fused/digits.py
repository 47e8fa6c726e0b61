"""Prompted digits, with the speaker model's help in judging the voice but not the words."""

from collections.abc import Sequence
from dataclasses import replace

from voiceline.dsp.engines.base import Match
from voiceline.dsp.engines.digits import NO_FIT, Digits
from voiceline.dsp.engines.fused.common import (
    Cohort,
    FusedFeatures,
    FusedTemplate,
    WithModel,
    own_cohort,
    with_likeness,
)
from voiceline.dsp.engines.fused.model import Model
from voiceline.dsp.engines.fused.weights import weighed

_DIGITS = Digits()


class FusedDigits(WithModel):
    name, version, cohort_size = "fused-digits", Digits.version, Digits.cohort_size
    factor = "digits"

    def __init__(self, model: Model | None = None, own: Digits = _DIGITS) -> None:
        super().__init__(model, own)

    def score(
        self, template: FusedTemplate, takes: Sequence[FusedFeatures], cohort: Cohort
    ) -> float:
        return self.match_take(template, takes[-1], cohort).score

    def match_take(self, template: FusedTemplate, take: FusedFeatures, cohort: Cohort) -> Match:
        own = self.own.match_take(template.own, take.own, own_cohort(cohort))
        if own == NO_FIT:
            return own
        found = with_likeness(own.score, template, take, cohort)
        return replace(own, score=weighed(found, self.model.fusion.digits))

    def digit_times(
        self, template: FusedTemplate, take: FusedFeatures
    ) -> list[tuple[str, float, float]]:
        return self.own.digit_times(template.own, take.own)
