"""The engines, by name. Each is imported when first asked for."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from voiceline.dsp.engines.base import Engine

ENGINES = {
    "aligned": "voiceline.dsp.engines.aligned:Aligned",
    "furui": "voiceline.dsp.engines.furui:Furui",
    "rosenberg": "voiceline.dsp.engines.rosenberg:Rosenberg",
}

AnyEngine = Engine[Any, Any]


@cache
def engine_named(name: str) -> AnyEngine:
    engine: AnyEngine = resolve_name(ENGINES[name])()
    return engine
