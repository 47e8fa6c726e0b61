"""From a scenario's file to the customers to enrol and the calls to place."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from voiceline.dsp.simulation.linemodel import LineModel
from voiceline.hardware.simulation.caller import Listen, SlowKeys, TalkOver, Wait
from voiceline.ivr.dialogue.table import ENROLMENT_TAKES
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.corpus import read_corpus
from voiceline.ivr.scenarios.file import (
    CallEntry,
    CorpusEntry,
    CustomerEntry,
    Expectation,
    Line,
    ScenarioFile,
    StepEntry,
    line_of,
    points,
)
from voiceline.ivr.simulation.early import Early
from voiceline.ivr.simulation.habits import Habits
from voiceline.ivr.simulation.simulator import HangUp, Step
from voiceline.ivr.simulation.speaker import Speaker
from voiceline.ivr.simulation.synthetic import ROLES
from voiceline.store.calls import Verdict

FIRST_CORPUS_ID = 900_001
CORPUS_PIN = "83914"


@dataclass(frozen=True)
class PlannedCall:
    steps: Callable[[], list[Step]]
    """Made only as the call is placed, from the takes that are unsaid by then."""

    line: LineModel
    seed: int | None
    alone: bool
    """Whether it is one of many that must not affect each other."""


@dataclass(frozen=True)
class Check:
    """Calls under one condition, of which a share must come out as expected."""

    name: str
    point: dict[str, Any]
    calls: list[PlannedCall]
    expect: Expectation
    negated: bool = False
    """Whether it is calls that do not come out so that are wanted."""

    @property
    def title(self) -> str:
        return ", ".join([self.name, *(f"{name} {value}" for name, value in self.point.items())])

    @property
    def wanted(self) -> str:
        """The expectation in words."""
        expect = self.expect
        words = " ".join(filter(None, (expect.decision, expect.reason, *(expect.factors or ()))))
        if self.negated:
            return f"{words} in at most {100 * (1 - expect.at_least):.3g} %"
        return words if expect.at_least == 1 else f"{words} in at least {100 * expect.at_least:g} %"

    def is_met_by(self, verdict: Verdict) -> bool:
        wanted = {name: getattr(self.expect, name) for name in ("decision", "reason", "factors")}
        matches = all(value in (None, getattr(verdict, name)) for name, value in wanted.items())
        return matches != self.negated


@dataclass(frozen=True)
class PlannedCustomer:
    id: str
    speaker: Speaker
    pin: str | None
    line: LineModel
    optional: bool = False
    """Whether an enrolment that is refused is an outcome to count, and not a mistake."""

    is_public: bool = False
    """Whether the voice is one of the demo's, which anyone can get."""


class ScenarioPlan:
    def __init__(
        self, scenario: ScenarioFile, folder: Path, *, pins: bool, menu: bool, independent: bool
    ) -> None:
        """Paths are relative to `folder`. Calls that are `independent` may say the same takes."""
        self._folder, self._independent = folder, independent
        self._speakers = {role: Speaker.synthetic(role) for role in ROLES}
        self._speakers |= {n: Speaker.from_folder(folder / p) for n, p in scenario.speakers.items()}
        self.customers = [self._customer(id, entry) for id, entry in scenario.customers.items()]
        self.checks = [
            check for n, entry in enumerate(scenario.call, 1) for check in self._calls(n, entry)
        ]
        if scenario.corpus:
            self.checks += self._corpus(scenario.corpus, CORPUS_PIN if pins else None, menu)

    def _customer(self, id: str, entry: str | CustomerEntry) -> PlannedCustomer:
        entry = CustomerEntry(speaker=entry) if isinstance(entry, str) else entry
        line = line_of(entry.line, folder=self._folder)
        speaker, is_public = self._speaker(entry.speaker), entry.speaker in ROLES
        return PlannedCustomer(id, speaker, entry.pin, line, is_public=is_public)

    def _calls(self, number: int, entry: CallEntry) -> Iterator[Check]:
        alone = bool(entry.sweep) or entry.repeat > 1

        def steps(skip: int) -> list[Step]:
            names = {step.answer for step in entry.steps if step.answer}
            speakers = {name: self._as_now(self._speaker(name), alone, skip) for name in names}
            return [self._step(step, speakers) for step in entry.steps]

        try:
            steps(0)  # so that a missing speaker or file is named before any call
        except InputError as error:
            raise InputError(f"call {number}: {error}") from None
        for point in points(entry.sweep):
            seeds = [(entry.seed or 0) + n for n in range(entry.repeat)] if alone else [entry.seed]
            calls = [
                PlannedCall(
                    partial(steps, n), self._line(entry.line, point, seed or number), seed, alone
                )
                for n, seed in enumerate(seeds)
            ]
            yield Check(entry.name or f"call {number}", point, calls, entry.expect)

    def _corpus(self, entry: CorpusEntry, pin: str | None, menu: bool) -> Iterator[Check]:
        """Everyone is enrolled, and calls both under their own ID and under others'."""
        corpus = read_corpus(self._folder / entry.phrases)
        words = self._folder / entry.words if entry.words else None
        people = [
            Speaker.from_files(files, words, name)
            for name, files in corpus.items()
            if len(files) > ENROLMENT_TAKES
        ]
        if len(people) < 2:
            raise InputError(f"a corpus needs two speakers with over {ENROLMENT_TAKES} takes each")
        ids = [str(FIRST_CORPUS_ID + n) for n in range(len(people))]
        for n, (id, person) in enumerate(zip(ids, people, strict=True)):
            line = self._line("random" if entry.line == "random" else {}, {}, entry.seed + n)
            self.customers.append(PlannedCustomer(id, person, pin, line, optional=True))

        def steps(n: int, own: bool) -> list[Step]:
            lap, caller = divmod(n, len(people))
            claimed = caller if own else (caller + 1 + lap % (len(people) - 1)) % len(people)
            speaker = self._as_now(people[caller], True, lap)
            answers: list[Step] = [speaker, f"{pin}#"] * 2 if pin else [speaker]
            return [*["1"] * menu, f"{ids[claimed]}#", *answers]

        shares = {"owners": entry.owners_at_least, "strangers": 1 - entry.strangers_at_most}
        for name, share in shares.items():
            own, expect = name == "owners", Expectation(decision="accept", at_least=share)
            for point in points(entry.sweep):
                seeds = range(first := entry.seed + len(people), first + entry.calls)
                calls = [
                    PlannedCall(
                        partial(steps, n, own), self._line(entry.line, point, seed), seed, True
                    )
                    for n, seed in enumerate(seeds)
                ]
                yield Check(name, point, calls, expect, negated=not own)

    def _as_now(self, speaker: Speaker, alone: bool, skip: int) -> Speaker:
        return speaker.afresh(skip) if alone and self._independent else speaker

    def _speaker(self, name: str) -> Speaker:
        if name not in self._speakers:
            raise InputError(f"there is no speaker {name!r}; there are {', '.join(self._speakers)}")
        return self._speakers[name]

    def _step(self, entry: StepEntry, speakers: dict[str, Speaker]) -> Step:
        step: Any = entry.press or speakers.get(entry.answer or "") or HangUp()
        if entry.say and not (step := self._folder / entry.say).is_file():
            raise InputError(f"there is no file {step}")
        if entry.wait is not None or entry.listen:
            step = Listen() if entry.wait is None else Wait(entry.wait)
        if entry.habits:
            given = msgspec.structs.asdict(entry.habits).items()
            step = Habits(step, **{name: value for name, value in given if value is not None})
        if entry.early is not None:
            step = Early(step, entry.early)
        if entry.pause is not None:
            step = SlowKeys(step, entry.pause)
        return step if entry.over is None else TalkOver(step, entry.over)

    def _line(self, line: Line, point: dict[str, Any], seed: int) -> LineModel:
        drawn = asdict(LineModel.random(np.random.default_rng(seed))) if line == "random" else line
        return line_of(drawn, point, folder=self._folder)
