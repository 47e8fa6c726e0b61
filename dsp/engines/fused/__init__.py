"""The engine `aligned`, joined with the embedding of a speaker model. See docs/fused.md."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import FUSED
from voiceline.dsp.engines.account import Account
from voiceline.dsp.engines.aligned import Aligned
from voiceline.dsp.engines.base import Engine, agreeing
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

_ALIGNED = Aligned()


class Fused(Joining, Engine[FusedFeatures, Template]):
    """Scores are natural logarithms of the likelihood ratio, owner to stranger."""

    name = FUSED
    version, first_version = Aligned.version, 3
    cohort_size = Aligned.cohort_size
    gives_log_odds = True
    own: Aligned

    def __init__(self, model: Model | None = None, own: Aligned = _ALIGNED) -> None:
        super().__init__(model)
        self.own = own

    def odd_take(self, takes: Sequence[FusedFeatures]) -> int | None:
        return self.own.odd_take([take.own for take in takes])

    def enrol(self, takes: Sequence[FusedFeatures]) -> Template:
        """From the takes that agree, in the embedding as in our own template."""
        kept = agreeing(self, takes)
        return Template(self.own.enrol([take.own for take in kept]), self._voice_of(kept))

    def score(self, template: Template, takes: Sequence[FusedFeatures], cohort: Cohort) -> float:
        return fmean(self._ratio(template, take, cohort) for take in takes)

    def findings(self, template: Template, take: FusedFeatures, cohort: Cohort) -> Findings:
        own = self.own.score(template.own, [take.own], own_cohort(cohort))
        return joined(own, template, take, cohort)

    def adapt(self, template: Template, take: FusedFeatures, cohort: Cohort) -> Template:
        """The embedding learns only from a take that our own template learns from."""
        own = self.own.adapt(template.own, take.own, own_cohort(cohort))
        if own is template.own:
            return template
        return Template(own, template.voice.adapted(take.embedding))

    def kept_takes(self, template: Template) -> list[FusedFeatures]:
        return [*map(FusedFeatures, self.own.kept_takes(template.own), template.voice.takes)]

    def explain(self, template: Template, samples: Samples, cohort: Cohort) -> Account:
        take = self.analyse(samples)
        account = self.own.explain(template.own, samples, own_cohort(cohort))
        score = self._ratio(template, take, cohort)
        change = {"What the speaker model adds": score - sum(account.terms.values())}
        words = "right" if score > 0 else account.words
        return replace(account, terms=account.terms | change, words=words)

    def _ratio(self, template: Template, take: FusedFeatures, cohort: Cohort) -> float:
        found = self.findings(template, take, cohort)
        ratio: float = weighed(found, self.model.fusion.phrase)
        # The model hears no words, and `aligned` vouches for them only by a score above 0.
        if ratio <= 0 or found.own > 0 or self._is_surely_whole(template, take, found.own):
            return ratio
        return float(found.own)

    def _is_surely_whole(self, template: Template, take: FusedFeatures, own: float) -> bool:
        """Whether `aligned` would give a second try, and is sure enough of the words to adapt."""
        return (
            own >= self.own.thresholds("standard", 1).defer
            and self.own.words(template.own, take.own) == "right"
            and self.own.adapt(template.own, take.own, ()) is not template.own
        )
