"""What the fused engines for the phrase and for the digits have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyDigits, AnyEngine
from voiceline.dsp.engines.base import (
    Neighbour,
    OtherModelError,
    Strictness,
    TemplateError,
    Thresholds,
)
from voiceline.dsp.engines.fused.model import Model
from voiceline.dsp.engines.fused.network import Embedding, ModelError, is_same_model
from voiceline.dsp.engines.fused.voice import Voice, voice_of
from voiceline.dsp.engines.fused.weights import Findings, findings_of
from voiceline.dsp.takes.take import Take


class FusedFeatures(NamedTuple):
    own: Any
    """As voiceline's own engine has it, here and in a template."""

    embedding: Embedding


class Template(NamedTuple):
    own: Any
    voice: Voice


Cohort = Sequence[Neighbour[Template]]


class Joining:
    """One of our engines, and a speaker model. The cohort and the thresholds are our engine's."""

    name: ClassVar[str]
    own: AnyEngine | AnyDigits

    def __init__(self, model: Model | None) -> None:
        """Without a model it can give thresholds, and adapt and dump a template."""
        self._model = model

    @property
    def model(self) -> Model:
        if not self._model:
            raise ModelError("the engine fused was given no speaker model")
        return self._model

    def analyse(self, samples: Samples) -> FusedFeatures:
        return self.analyse_take(Take(samples))

    def analyse_take(self, take: Take) -> FusedFeatures:
        network = self.model.network
        return FusedFeatures(self.own.analyse_take(take), network.embed(take))

    def kinship(self, one: Template, other: Template) -> float | None:
        return self.own.kinship(one.own, other.own)

    def thresholds(self, strictness: Strictness, takes: int) -> Thresholds:
        return self.own.thresholds(strictness, takes)

    def dump(self, template: Template) -> bytes:
        return msgspec.msgpack.encode((self.own.dump(template.own), template.voice))

    def load(self, data: bytes, version: int) -> Template:
        try:
            own, voice = msgspec.msgpack.decode(data, type=tuple[bytes, Voice])
        except msgspec.DecodeError as error:
            raise TemplateError(f"damaged {self.name} template: {error}") from error
        if not is_same_model(voice.signature, self.model.fusion.signature):
            raise OtherModelError(
                "the voiceprint needs the speaker model that made it, "
                f"which is not {self.model.network.path}"
            )
        return Template(self.own.load(own, version), voice)

    def _voice_of(self, takes: Sequence[FusedFeatures]) -> Voice:
        return voice_of(self.model.fusion.signature, [take.embedding for take in takes])


def own_cohort(cohort: Cohort) -> list[Neighbour[Any]]:
    return [Neighbour(other.template.own, other.kinship) for other in cohort]


def joined(own: float, template: Template, take: FusedFeatures, cohort: Cohort) -> Findings:
    voices = [other.template.voice for other in cohort]
    return findings_of(own, template.voice, take.embedding, voices)
