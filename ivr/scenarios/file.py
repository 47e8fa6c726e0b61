"""What a scenario's file may hold. docs/simulation.md describes each field."""

import tomllib
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.settings import Section
from voiceline.hardware.simulation.caller import check_keys
from voiceline.ivr.errors import InputError
from voiceline.ivr.outcome import Decision, Factor, Reason
from voiceline.ivr.settings import Settings
from voiceline.ivr.simulation.simulator import LONGEST_WAIT

MOST_BYTES = 1 << 20
MOST_CALLS = 1_000_000
MOST_POINTS = 10_000
MOST_STEPS = 200

Seconds = Annotated[float, Meta(ge=0, le=LONGEST_WAIT)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=MOST_CALLS)]
Seed = Annotated[int, Meta(ge=0)]
Line = dict[str, Any] | Literal["random"]
Sweep = dict[str, Annotated[list[Any], Meta(min_length=1)]]


class HabitsEntry(Section, frozen=True):
    """The arguments of `Habits`, which has the defaults and the limits."""

    filler: float | None = None
    pause: float | None = None
    pause_after: int | None = None
    start_over: int | None = None
    twice: bool | None = None
    key_digits: bool | None = None
    pin_ahead: str | None = None
    gap: float | None = None


class StepEntry(Section, frozen=True):
    press: Annotated[str, Meta(pattern=r"\A[0-9*#A-D]+\Z")] | None = None
    say: str | None = None
    answer: str | None = None
    wait: Seconds | None = None
    listen: Literal[True] | None = None
    hang_up: Literal[True] | None = None
    over: Seconds | None = None
    early: Seconds | None = None
    pause: Seconds | None = None
    habits: HabitsEntry | None = None

    def __post_init__(self) -> None:
        actions = self.press, self.say, self.answer, self.wait, self.listen, self.hang_up
        if sum(action is not None for action in actions) != 1:
            raise ValueError(
                "a step must have exactly one of press, say, answer, wait, listen and hang_up"
            )
        if self.over is not None and (self.wait is not None or self.listen):
            raise ValueError("`over` can be used only with press, say, answer or hang_up")
        if self.early is not None and (not self.answer or self.over is not None):
            raise ValueError("`early` can be used only with answer, and not with over")
        if self.habits and not self.answer:
            raise ValueError("`habits` can be used only with answer")
        if self.pause is not None and not self.press:
            raise ValueError("`pause` can be used only with press; for digits it is in `habits`")


class Expectation(Section, frozen=True):
    decision: Decision | None = None
    reason: Reason | None = None
    factors: tuple[Factor, ...] | None = None
    at_least: Share = 1
    """The share of the calls, at each point of a sweep, that must come out so."""


class CallEntry(Section, frozen=True):
    steps: Annotated[list[StepEntry], Meta(max_length=MOST_STEPS)] = field(default_factory=list)
    name: str = ""
    line: Line = field(default_factory=dict)
    sweep: Sweep = field(default_factory=dict)
    repeat: Count = 1
    seed: Seed | None = None
    expect: Expectation = Expectation()

    def __post_init__(self) -> None:
        check_keys(step.press for step in self.steps)


class CustomerEntry(Section, frozen=True):
    speaker: str = ""
    pin: str | None = None
    line: dict[str, Any] = field(default_factory=dict)


class CorpusEntry(Section, frozen=True):
    phrases: str = ""
    words: str | None = None
    calls: Count = 100
    line: Line = "random"
    sweep: Sweep = field(default_factory=dict)
    seed: Seed = 0
    owners_at_least: Share = 0
    strangers_at_most: Share = 1

    def __post_init__(self) -> None:
        if not self.phrases:
            raise ValueError("a corpus needs phrases: a folder or a list")


class ScenarioFile(Section, frozen=True):
    settings: Settings | None = None
    speakers: dict[str, str] = field(default_factory=dict)
    customers: dict[str, str | CustomerEntry] = field(default_factory=dict)
    call: list[CallEntry] = field(default_factory=list)
    corpus: CorpusEntry | None = None

    def __post_init__(self) -> None:
        if not (self.call or self.corpus):
            raise ValueError("it has no [[call]] and no [corpus]")
        entries: list[tuple[CallEntry | CorpusEntry, int]] = [(c, c.repeat) for c in self.call]
        entries += [(self.corpus, 2 * self.corpus.calls)] if self.corpus else []
        sizes = [(prod(map(len, entry.sweep.values())), calls) for entry, calls in entries]
        if sum(size for size, _ in sizes) > MOST_POINTS:
            raise ValueError(f"it has more than the limit of {MOST_POINTS:,} expectations")
        if sum(map(prod, sizes)) > MOST_CALLS:
            raise ValueError(f"it places more than the limit of {MOST_CALLS:,} calls")
        for entry, _ in entries:
            for point in points(entry.sweep):
                line_of({} if entry.line == "random" else entry.line, point)


def read_scenario(path: Path) -> ScenarioFile:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 20} MB")
        return msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), ScenarioFile)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}".replace("`$.", "`")) from None


def points(sweep: Sweep) -> list[dict[str, Any]]:
    """Every combination of the values; one empty one if there is no sweep."""
    return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def line_of(*layers: dict[str, Any], folder: Path = Path()) -> LineModel:
    """From settings of which the later count. A path is relative to `folder`."""
    fields = {name: value for layer in layers for name, value in layer.items()}
    if unknown := fields.keys() - LineModel.__dataclass_fields__:
        known = ", ".join(LineModel.__dataclass_fields__)
        raise InputError(f"a line has no {min(unknown)}; it has {known}")
    try:
        return msgspec.convert(fields, LineModel, dec_hook=lambda _, path: folder / path)
    except msgspec.ValidationError as error:
        raise InputError(f"in a line: {error}".replace("`$.", "`")) from None
