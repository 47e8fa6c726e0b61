"""The engine `aligned`, joined with the embedding of a speaker model. See docs/engine.md."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.account import Account
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.base import agreeing
from voiceline.dsp.engines.fused.common import (
    Cohort,
    FusedFeatures,
    FusedTemplate,
    WithModel,
    own_cohort,
)
from voiceline.dsp.engines.fused.model import Model
from voiceline.dsp.engines.fused.weights import weighed
from voiceline.dsp.speech.frames import Frames

_ALIGNED = Aligned()


class Fused(WithModel):
    """Scores are natural logarithms of the likelihood ratio, owner to stranger."""

    name, digits_engine = "fused", "fused-digits"
    version, first_version = Aligned.version, 3
    cohort_size = Aligned.cohort_size
    own: Aligned

    def __init__(self, model: Model | None = None, own: Aligned = _ALIGNED) -> None:
        super().__init__(model, own)

    def enrol(self, takes: Sequence[FusedFeatures]) -> FusedTemplate:
        """From the takes that agree, in the embedding as in our own template."""
        return super().enrol(agreeing(self, takes))

    def sketch(self, template: FusedTemplate) -> Frames:
        return self.own.sketch(template.own)

    def score(
        self, template: FusedTemplate, takes: Sequence[FusedFeatures], cohort: Cohort
    ) -> float:
        return fmean(self._ratio(template, take, cohort) for take in takes)

    def kept_takes(self, template: FusedTemplate) -> list[FusedFeatures]:
        return [*map(FusedFeatures, self.own.kept_takes(template.own), template.voice.takes)]

    def explain(self, template: FusedTemplate, samples: Samples, cohort: Cohort) -> Account:
        take = self.analyse(samples)
        account = self.own.explain(template.own, samples, own_cohort(cohort))
        score = self._ratio(template, take, cohort)
        change = {"What the speaker model adds": score - sum(account.terms.values())}
        words = "right" if score > 0 else account.words
        return replace(account, terms=account.terms | change, words=words)

    def _ratio(self, template: FusedTemplate, take: FusedFeatures, cohort: Cohort) -> float:
        found = self.findings(template, take, cohort)
        ratio: float = weighed(found, self.model.fusion.phrase)
        # The model hears no words, and `aligned` vouches for them only by a score above 0.
        if ratio <= 0 or found.own > 0 or self._is_surely_whole(template, take, found.own):
            return ratio
        return float(found.own)

    def _is_surely_whole(self, template: FusedTemplate, take: FusedFeatures, own: float) -> bool:
        """Whether `aligned` would give a second try, and is sure enough of the words to adapt."""
        return (
            own >= self.own.thresholds("standard", 1).defer
            and self.own.words(template.own, take.own) == "right"
            and self.own.adapt(template.own, take.own, ()) is not template.own
        )
