"""What the fused engines for the phrase and for the digits have in common."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import (
    Engine,
    Neighbour,
    OtherModelError,
    Strictness,
    TemplateError,
    Thresholds,
)
from voiceline.dsp.engines.fused.model import Model, model_at, open_model
from voiceline.dsp.engines.fused.network import Embedding, ModelError, is_same_model
from voiceline.dsp.engines.fused.voice import Embeddings, voice_of
from voiceline.dsp.engines.fused.weights import Findings, findings_of
from voiceline.dsp.takes.take import Stretches, Take


class FusedFeatures(NamedTuple):
    own: Any
    """As voiceline's own engine has it, here and in a template."""

    embedding: Embedding


class FusedTemplate(NamedTuple):
    own: Any
    voice: Embeddings


Cohort = Sequence[Neighbour[FusedTemplate]]


class WithModel(Engine[FusedFeatures, FusedTemplate]):
    """One of our engines, and a speaker model. The cohort and the thresholds are our engine's."""

    needs_model = gives_log_odds = True

    def __init__(self, model: Model | None, own: AnyEngine) -> None:
        """Without a model it can give thresholds, and adapt and dump a template."""
        self._model, self.own = model, own

    def with_model(self, file: Path, *, calibrated: bool = True) -> Self:
        engine = copy(self)
        engine._model = open_model(file) if calibrated else model_at(file)
        return engine

    @property
    def model(self) -> Model:
        if not self._model:
            raise ModelError("the engine fused was given no speaker model")
        return self._model

    def analyse(self, samples: Samples, digits: str = "") -> FusedFeatures:
        return self.analyse_take(Take(samples), digits)

    def analyse_take(self, take: Take, digits: str = "") -> FusedFeatures:
        network = self.model.network
        return FusedFeatures(self.own.analyse_take(take, digits), network.embed(take))

    def locate(self, template: FusedTemplate, take: Take, digits: str = "") -> Stretches:
        return self.own.locate(template.own, take, digits)

    def odd_take(self, takes: Sequence[FusedFeatures]) -> int | None:
        return self.own.odd_take([take.own for take in takes])

    def enrol(self, takes: Sequence[FusedFeatures]) -> FusedTemplate:
        voice = voice_of(self.model.fusion.signature, [take.embedding for take in takes])
        return FusedTemplate(self.own.enrol([take.own for take in takes]), voice)

    def findings(self, template: FusedTemplate, take: FusedFeatures, cohort: Cohort) -> Findings:
        own = self.own.score(template.own, [take.own], own_cohort(cohort))
        return with_likeness(own, template, take, cohort)

    def adapt(self, template: FusedTemplate, take: FusedFeatures, cohort: Cohort) -> FusedTemplate:
        """The embedding learns only from a take that our own template learns from."""
        own = self.own.adapt(template.own, take.own, own_cohort(cohort))
        if own is template.own:
            return template
        return FusedTemplate(own, template.voice.adapted(take.embedding))

    def kinship(self, one: FusedTemplate, other: FusedTemplate) -> float | None:
        return self.own.kinship(one.own, other.own)

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        return self.own.thresholds(strictness, takes)

    def dump(self, template: FusedTemplate) -> bytes:
        return msgspec.msgpack.encode((self.own.dump(template.own), template.voice))

    def load(self, data: bytes, version: int) -> FusedTemplate:
        try:
            own, voice = msgspec.msgpack.decode(data, type=tuple[bytes, Embeddings])
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error
        if not is_same_model(voice.signature, self.model.fusion.signature):
            raise OtherModelError(
                "the voiceprint needs the speaker model that made it, "
                f"which is not {self.model.network.path}"
            )
        return FusedTemplate(self.own.load(own, version), voice)


def own_cohort(cohort: Cohort) -> list[Neighbour[Any]]:
    return [Neighbour(other.template.own, other.kinship) for other in cohort]


def with_likeness(
    own: float, template: FusedTemplate, take: FusedFeatures, cohort: Cohort
) -> Findings:
    voices = [other.template.voice for other in cohort]
    return findings_of(own, template.voice, take.embedding, voices)
