"""Calibrating a speaker model for the engine `fused`, on a corpus of the operator's callers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from voiceline.dsp.engines.fused import Fused
from voiceline.dsp.engines.fused.common import WithModel
from voiceline.dsp.engines.fused.digits import FusedDigits
from voiceline.dsp.engines.fused.fitting import fit_weights
from voiceline.dsp.engines.fused.model import Model as Model
from voiceline.dsp.engines.fused.model import fusion_file, open_model
from voiceline.dsp.engines.fused.weights import Findings, Weights
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.panel import STANDARD
from voiceline.ivr.evaluation.plan import Protocol, plan
from voiceline.ivr.evaluation.takes import Material, Speakers
from voiceline.ivr.evaluation.trials import enrol_all, offers_of
from voiceline.store.files import replacing

FEWEST_OWNERS = 20
TRIALS = 20_000
"""Of strangers, which is plenty for seven weights."""


class Sample(NamedTuple):
    customer: str
    speaker: str
    findings: Findings


def needs_fitting(material: Material) -> bool:
    """Whether a speaker model heard it, other than one whose calibration ships."""
    return any(isinstance(e, WithModel) and not e.model.is_shipped for e in material.engines)


def refit(material: Material, protocol: Protocol) -> Model:
    """Give its engines new weights for the phrase and the digits, or whichever of them it holds."""
    protocol, fitted = replace(protocol, trials=TRIALS), dict[str, Weights]()
    engines = [engine for engine in material.engines if isinstance(engine, WithModel)]
    for engine in engines:
        if speakers := material.by_engine.get(engine.name):
            own = protocol.for_digits() if engine.factor == "digits" else protocol
            fitted[engine.factor] = _weights(engine, speakers, own)
    network, fusion = engines[0].model
    model = Model(network, msgspec.structs.replace(fusion, **fitted))
    material.engines = Fused(model), FusedDigits(model)
    return model


def samples_of_claims(
    engine: WithModel, speakers: Speakers, protocol: Protocol
) -> Iterator[Sample]:
    """Each claim comes twice: on a customer among others, and on the same one alone."""
    for fold in plan({speaker: len(takes) for speaker, takes in speakers.items()}, protocol):
        panel, _ = enrol_all(engine, STANDARD, protocol.fewest_takes, offers_of(fold, speakers))
        for speaker, number, _, customers in fold.claims:
            take = speakers[speaker][number]
            for customer in (c for c in customers if c in panel.templates and not take.flaw):
                for cohort in panel.cohorts[customer], ():
                    found = engine.findings(panel.templates[customer], take.analysis, cohort)
                    yield Sample(customer, speaker, found)


def weights_from(part: str, samples: list[Sample]) -> Weights:
    by_owner = [sample.customer == sample.speaker for sample in samples]
    return fit_weights(part, [sample.findings for sample in samples], by_owner)


def calibration_file(model: Model) -> Path:
    return fusion_file(model.network.path)


def keep_fusion(model: Model) -> None:
    """Beside the model, and as readable, since it holds nothing of any person."""
    file = calibration_file(model)
    try:
        with replacing(file) as draft:
            draft.write_bytes(msgspec.json.encode(model.fusion) + b"\n")
            draft.chmod(0o644)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
    open_model.cache_clear()


def unfitted(model: Model | None) -> list[str]:
    parts = [part for part in ("phrase", "digits") if model and not getattr(model.fusion, part)]
    return [f"With no {part} in the corpus, the model is not used for that part." for part in parts]


def _weights(engine: WithModel, speakers: Speakers, protocol: Protocol) -> Weights:
    samples = list(samples_of_claims(engine, speakers, protocol))
    owners = len({sample.customer for sample in samples if sample.customer == sample.speaker})
    if owners < FEWEST_OWNERS:
        raise InputError(
            f"calibrating a speaker model needs {FEWEST_OWNERS} speakers who can enrol,"
            f" and {engine.name} has {owners}"
        )
    return weights_from(engine.factor, samples)
