"""The engines, by name: ours, those of installed packages, and those passed in Python.

Each is imported when first asked for.
"""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Any

from voiceline.dsp.engines.base import Engine

ENGINES = {
    "aligned": "voiceline.dsp.engines.aligned:Aligned",
    "fused": "voiceline.dsp.engines.fused:Fused",
    "furui": "voiceline.dsp.engines.furui:Furui",
    "rosenberg": "voiceline.dsp.engines.rosenberg:Rosenberg",
    "digits": "voiceline.dsp.engines.digits:Digits",
    "fused-digits": "voiceline.dsp.engines.fused.digits:FusedDigits",
}
"""Ours. No other engine can take one of these names."""

# What the settings must know of ours without importing them.
FOR_DIGITS = "digits", "fused-digits"
WITH_LOG_ODDS = "aligned", "fused", *FOR_DIGITS

ENTRY_POINTS = "voiceline.engines"

AnyEngine = Engine[Any, Any]

_registered: dict[str, AnyEngine] = {}


class EngineError(ValueError):
    """An engine cannot be loaded, or does not keep to the interface."""


def register_engine(engine: AnyEngine) -> str:
    """Make an engine known to this process, in place of any of its name, and give that name."""
    _registered[_checked(engine).name] = engine
    return engine.name


def is_engine(name: str) -> bool:
    return name in ENGINES or name in _registered or name in _installed()


def engine_names() -> list[str]:
    return list(dict.fromkeys([*ENGINES, *_installed(), *_registered]))


def engine_named(name: str) -> AnyEngine:
    return _registered[name] if name in _registered else _loaded(name)


@cache
def _loaded(name: str) -> AnyEngine:
    if name in ENGINES:
        ours: AnyEngine = resolve_name(ENGINES[name])()
        return ours
    if len(places := _installed().get(name, set())) != 1:
        found = " and ".join(sorted(places)) or "none"
        raise EngineError(f"one installed package must provide the engine {name}: found {found}")
    [place] = places
    try:
        engine = _checked(resolve_name(place)())
    except Exception as error:
        raise EngineError(f"cannot load the engine {name} from {place}: {error}") from error
    if engine.name != name:
        raise EngineError(f"{place} is installed as {name}, but its name is {engine.name}")
    return engine


@cache
def _installed() -> dict[str, set[str]]:
    """The classes that packages offer under each name."""
    from importlib.metadata import entry_points  # slow, and our own engines never need it

    found: dict[str, set[str]] = {}
    for point in entry_points(group=ENTRY_POINTS):
        found.setdefault(point.name, set()).add(point.value)
    return found


def _checked(engine: object) -> AnyEngine:
    if not isinstance(engine, Engine):
        raise EngineError(f"{engine!r} is not an instance of a subclass of voiceline.Engine")
    name = getattr(engine, "name", None)
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_-]*", name)):
        raise EngineError(f"an engine's name is in small letters, digits, - and _, not {name!r}")
    if name in ENGINES:
        raise EngineError(f"{name} is the name of one of voiceline's engines: choose another")
    if not isinstance(getattr(engine, "version", None), int):
        raise EngineError(f"the engine {name} needs a version, which is a whole number")
    return engine
