"""The thresholds in force: those of a strictness, but for any that the operator has numbered."""

from typing import NamedTuple

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Strictness, Thresholds
from voiceline.ivr.settings import WITH_DIGITS, Settings

JOINT: dict[Strictness, float] = {"lenient": 2.0, "standard": 4.0, "strict": 7.0}
"""For the phrase and digits together."""

FIRST_TRY = 2.0
"""How much more the first try must score, since to ask again costs an owner little."""


class InForce(NamedTuple):
    """For one engine. Each pair is for the first try and the second."""

    alone: tuple[Thresholds, Thresholds]

    joint: tuple[float, float] | None
    """With the other factor's score added. None if this engine's scores cannot be added to."""

    floor: float
    """The lowest score that earns a second try, by the number or by the strictness."""


def in_force(engine: AnyEngine, settings: Settings) -> InForce:
    first, second = (_alone(engine, settings, takes) for takes in (1, 2))
    joint = joint_threshold(engine, settings, 1), joint_threshold(engine, settings, 2)
    floor = min(first.defer, engine.thresholds(settings.strictness, 1).defer)
    return InForce((first, second), joint if engine.gives_log_odds else None, floor)


def _alone(engine: AnyEngine, settings: Settings, takes: int) -> Thresholds:
    """A number is the threshold for one take. The rest keep their standard distance from it."""
    if (number := settings.thresholds.get(engine.name)) is None:
        return engine.thresholds(settings.strictness, takes)
    usual = engine.thresholds("standard", 1).accept
    defer, accept, adapt = engine.thresholds("standard", takes)
    defer, accept = number + (defer - usual), number + (accept - usual)
    return Thresholds(defer, accept, max(adapt, accept))


def joint_threshold(engine: AnyEngine, settings: Settings, tries: int = 1) -> float:
    """For the phrase and digits together. With no number of its own, it rises with the phrase's."""
    if (own := settings.thresholds.get(engine.name + WITH_DIGITS)) is not None:
        return own
    margin = FIRST_TRY if tries == 1 else 0
    named = JOINT[settings.strictness] + margin
    if (number := settings.thresholds.get(engine.name)) is None:
        return named
    rise = number - engine.thresholds("standard", 1).accept
    return max(named, JOINT["standard"] + margin + rise)
