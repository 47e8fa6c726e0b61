"""The engines under a service's settings, which name the speaker model that `fused` needs."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from voiceline.dsp.engines import (
    WITH_MODEL,
    AnyDigits,
    AnyEngine,
    EngineError,
    digits_beside,
    digits_named,
    engine_named,
)
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.ivr.errors import FaultError
from voiceline.ivr.settings import Settings

if TYPE_CHECKING:
    from voiceline.dsp.engines.fused.model import Model
    from voiceline.dsp.takes.take import Take


def engine_for(settings: Settings, name: str | None = None) -> AnyEngine:
    """By default the one for new enrolments."""
    name = name or settings.engine
    return engine_named(name, model_for(settings, name))


def digits_for(settings: Settings, name: str | None = None) -> AnyDigits:
    """By default the one for new enrolments."""
    name = name or digits_beside(settings.engine)
    return digits_named(name, model_for(settings, name))


def model_for(settings: Settings, *engines: str) -> Model | None:
    """The calibrated speaker model, if any of these engines needs it."""
    if not WITH_MODEL.intersection(engines):
        return None
    from voiceline.dsp.engines.fused.model import open_model

    try:
        return open_model(model_file(settings))
    except EngineError as error:
        raise FaultError(str(error)) from None


def model_file(settings: Settings) -> Path:
    if not settings.model:
        raise FaultError("the engine fused needs a speaker model: set `model` to its ONNX file")
    return Path(settings.model).expanduser().absolute()


def take_as_long(settings: Settings, engine: str | None, take: Take) -> None:
    """Run the speaker model on a take that its engine, if it has one, will not run it on.

    The model is slow enough that a quicker answer would tell a caller that an ID does not exist.
    """
    if settings.model and engine not in WITH_MODEL:
        with suppress(FaultError, EngineError, NoSpeechError):
            if model := model_for(settings, *WITH_MODEL):
                model.network.embed(take)
