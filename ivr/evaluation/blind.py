"""Blind trials from two lists, for `voiceline score`."""

import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

from voiceline.dsp.audio import Samples
from voiceline.dsp.takes.take import Take
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.corpus import has_digits
from voiceline.ivr.evaluation.panel import Panel, Trial, template_from, trial_take
from voiceline.ivr.lists import listed_file, read_list
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.decision import without_deferral
from voiceline.ivr.verification.engines import engines_for
from voiceline.ivr.verification.sources import samples_of


def score_lists(
    enrol: Path | str,
    trials: Path | str,
    settings: Settings,
    progress: Callable[[int, int], None] = lambda done, total: None,
    *,
    channel: int | None = None,
    raw: str | None = None,
) -> list[Trial]:
    """Answer a list of trials, in its order.

    Both lists have the columns customer and file, and for trials of prompted digits, digits.
    """
    for_phrase, for_digits = engines_for(settings)
    enrol_list, trial_list = Path(enrol), Path(trials)
    enrolments, asked = (
        read_list(path, ("customer", "file"), ("digits",)) for path in (enrol_list, trial_list)
    )
    engine = for_digits if has_digits(enrolments + asked) else for_phrase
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
        return template_from(engine, heard)

    def try_file(file: str) -> list[Trial]:
        take = Take(listed(trial_list, file, where[file]))
        heard = cache(lambda digits: trial_take(engine, take, digits, file))
        return [panel.trial(customer, heard(digits)) for customer, digits in claims[file]]

    answers: dict[tuple[str, str, str], Trial] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        templates = zip(takes, pool.map(template, takes), strict=True)
        panel = Panel(
            engine, {name: each for name, each in templates if each is not None}, settings
        )
        for done, judged in enumerate(pool.map(try_file, claims), 1):
            answers |= {(t.customer, t.take, t.digits): _final(t) for t in judged}
            progress(done, len(claims))
    return [answers[cells["customer"], cells["file"], cells["digits"]] for _, cells in asked]


def _final(trial: Trial) -> Trial:
    """The digits alone are accepted or rejected."""
    outcome = without_deferral(trial.outcome) if trial.digits else trial.outcome
    return trial._replace(decision=outcome.decision, reason=outcome.reason)
