"""Blind trials: customers enrolled in memory, and each trial judged as `verify` would judge it.

There is no adaptation, lock-out or reuse check, so no trial depends on another.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import NoSpeechError
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.blind_digits import (
    DigitsPanel,
    DigitsTrial,
    digits_template,
    has_digits,
)
from voiceline.ivr.lists import listed_file, read_list
from voiceline.ivr.outcome import Outcome, Reason
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import cohorts
from voiceline.ivr.verification.deciding import UnusableError, decide, usable_take
from voiceline.ivr.verification.engines import digits_for, engine_for
from voiceline.ivr.verification.sources import samples_of
from voiceline.ivr.verification.thresholds import Level, level_of


class Panel:
    """Templates with the cohorts that they would have had, if enrolled in this order."""

    def __init__(self, engine: AnyEngine, level: Level, templates: Mapping[str, Any]):
        self.engine, self.level, self.templates = engine, level, templates
        self.cohorts = cohorts(engine, templates)

    def judge(self, customer: str, takes: Sequence[Any]) -> Outcome:
        """Judge takes that `usable_take` has analysed."""
        if customer not in self.templates:
            return Outcome("reject", Reason.NOT_ENROLLED)
        template, cohort = self.templates[customer], self.cohorts[customer]
        return decide(self.engine, self.level, template, takes, cohort)

    def judge_all(self, customers: Sequence[str], samples: Samples) -> list[Outcome]:
        """Try one take against each of these customers."""
        try:
            take = usable_take(self.engine, Take(samples))
        except UnusableError as error:
            return [error.outcome] * len(customers)
        return [self.judge(customer, [take]) for customer in customers]


class Trial(NamedTuple):
    customer: str
    file: str
    outcome: Outcome

    def __bool__(self) -> bool:
        return bool(self.outcome)


def template_from(engine: AnyEngine, takes: Iterable[Samples]) -> Any | None:
    """A template as the store would give it back, from whatever holds any speech."""
    analysed = []
    for samples in takes:
        with suppress(NoSpeechError):
            analysed.append(engine.analyse(samples))
    return engine.load(engine.dump(engine.enrol(analysed)), engine.version) if analysed else None


def score_lists(
    enrol: Path | str,
    trials: Path | str,
    settings: Settings,
    progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    channel: int | None = None,
    raw: str | None = None,
) -> list[Trial | DigitsTrial]:
    """Answer a list of trials, in its order.

    Both lists have the columns customer and file, and for trials of prompted digits, digits.
    """
    engine, for_digits = engine_for(settings), digits_for(settings)
    enrol_list, trial_list = Path(enrol), Path(trials)
    enrolments, asked = (
        read_list(path, ("customer", "file"), ("digits",)) for path in (enrol_list, trial_list)
    )
    of_digits = has_digits(enrolments + asked)
    if not enrolments:
        raise InputError(f"{enrol_list} names nobody to enrol")
    takes, claims = defaultdict(list), defaultdict(list)
    for row in enrolments:
        takes[row.cells["customer"]].append(row)
    for row in asked:
        if row.cells["customer"] not in takes:
            raise InputError(f"{row.where}: {row.cells['customer']} is not in {enrol_list}")
        claims[row.cells["file"]].append((row.cells["customer"], row.cells["digits"]))
    where = {row.cells["file"]: row.where for row in reversed(asked)}

    def listed(list_path: Path, file: str, where: str) -> Samples:
        try:
            return samples_of(listed_file(list_path, file), channel, raw)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def template(customer: str) -> Any | None:
        rows = takes[customer]
        heard = ((r.cells["digits"], listed(enrol_list, r.cells["file"], r.where)) for r in rows)
        if of_digits:
            return digits_template(for_digits, heard)
        return template_from(engine, (samples for _, samples in heard))

    def try_file(file: str) -> list[Outcome]:
        samples = listed(trial_list, file, where[file])
        if isinstance(panel, DigitsPanel):
            return panel.judge_all(claims[file], samples)
        return panel.judge_all([customer for customer, _ in claims[file]], samples)

    outcomes: dict[tuple[str, str, str], Outcome] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        templates = zip(takes, pool.map(template, takes), strict=True)
        enrolled = {customer: made for customer, made in templates if made is not None}
        panel = (
            DigitsPanel(for_digits, level_of(settings), enrolled)
            if of_digits
            else Panel(engine, level_of(settings), enrolled)
        )
        for done, (file, answers) in enumerate(
            zip(claims, pool.map(try_file, claims), strict=True)
        ):
            outcomes |= {(c, file, d): o for (c, d), o in zip(claims[file], answers, strict=True)}
            progress(done + 1, len(claims))
    keys = ((cells["customer"], cells["file"], cells["digits"]) for _, cells in asked)
    return [
        DigitsTrial(*key, outcomes[key]) if of_digits else Trial(*key[:2], outcomes[key])
        for key in keys
    ]
