"""The engines under a service's settings, which name the speaker model that `fused` needs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from voiceline.dsp.engines import AnyEngine, EngineError, engine_named, is_engine
from voiceline.dsp.engines.base import NoSpeechError, TemplateError
from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.settings import Settings, changed
from voiceline.ivr.verification.templates import template_of
from voiceline.store.templates import Voiceprint

if TYPE_CHECKING:
    from voiceline.dsp.engines.fused.model import Model
    from voiceline.dsp.takes.take import Take


def engine_for(settings: Settings, name: str, *, calibrated: bool = True) -> AnyEngine:
    """Ready to judge with."""
    if not (engine := engine_named(name)).needs_model:
        return engine
    try:
        return engine.with_model(model_file(settings), calibrated=calibrated)
    except EngineError as error:
        raise FaultError(str(error)) from None


def enrolling_engine(settings: Settings, factor: str, *, calibrated: bool = True) -> AnyEngine:
    """The one for new enrolments of the phrase, or of the digits."""
    name = settings.engine if factor == "phrase" else engine_named(settings.engine).digits_engine
    if engine_named(name).factor != factor:
        raise InputError(f"the engine {name} does not judge the {factor}")
    return engine_for(settings, name, calibrated=calibrated)


def engines_for(
    settings: Settings, names: Sequence[str] = (), *, calibrated: bool = True
) -> list[AnyEngine]:
    """Those of these names, or else of the settings, and then those for their customers' digits."""
    engines = (
        enrolling_engine(changed(settings, engine=name), factor, calibrated=calibrated)
        for factor in ("phrase", "digits")
        for name in names or [settings.engine]
    )
    return list({engine.name: engine for engine in engines}.values())


def engine_of(voiceprint: Voiceprint, settings: Settings) -> AnyEngine:
    """The engine that made a voiceprint, whichever is now the default."""
    if not is_engine(name := voiceprint.engine):
        raise TemplateError(f"customer {voiceprint.customer}: {name} is not installed")
    try:
        return engine_for(settings, name)
    except FaultError:
        # If another model made the voiceprint, say so, since calibrating this one would not help.
        with suppress(FaultError):
            template_of(voiceprint, engine_for(settings, name, calibrated=False))
        raise


def is_known(voiceprint: Voiceprint) -> bool:
    """False if its engine is not installed, or a later release wrote it. Neither is damage."""
    name = voiceprint.engine
    return is_engine(name) and voiceprint.version <= engine_named(name).version


def speaker_model(settings: Settings) -> Model:
    """With its calibration."""
    from voiceline.dsp.engines.fused.model import open_model

    try:
        return open_model(model_file(settings))
    except EngineError as error:
        raise FaultError(str(error)) from None


def model_file(settings: Settings) -> Path:
    if not settings.model:
        raise FaultError("the engine fused needs a speaker model: set `model` to its ONNX file")
    return Path(settings.model).expanduser().absolute()


def equalise_timing(settings: Settings, engine: AnyEngine | None, take: Take) -> None:
    """Run the speaker model on a take that its engine, if it has one, will not run it on.

    The model is slow enough that a quicker answer would tell a caller that an ID does not exist.
    """
    if settings.model and not (engine and engine.needs_model):
        with suppress(FaultError, EngineError, NoSpeechError):
            speaker_model(settings).network.embed(take)
