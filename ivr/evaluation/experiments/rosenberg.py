"""Rosenberg's field trial (1976, 2.3), replayed on a corpus with his offline impostors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceline.dsp.engines.base import Neighbour
from voiceline.dsp.engines.rosenberg import TABLE_II, Rosenberg, RosenbergReference
from voiceline.dsp.engines.rosenberg.contours import Contours
from voiceline.ivr.evaluation.experiments import plots
from voiceline.ivr.evaluation.experiments.report import Cell, Chapter, ReportTable
from voiceline.ivr.evaluation.experiments.trials import (
    TRAINING,
    History,
    Speakers,
    claims,
    deferring,
    errors,
    others,
)

CRITERIA = "operational", "all measurements", "selected measurements"
TABLE_III = (8.99, 9.72), (9.88, 9.79), (11.33, 6.70)

SHORT_SCHEDULE = tuple(
    stage._replace(wait=wait) for stage, wait in zip(TABLE_II, (2, 2, 3, 3), strict=True)
)
"""Table II for a corpus too short to reach its last row and stay there."""

FULL_SCHEDULE_TAKES = TRAINING + sum(stage.wait for stage in TABLE_II)


class CustomerResult(NamedTuple):
    """One customer's trials."""

    histories: dict[str, History]
    """By criterion."""

    references: list[int]
    """The number of the reference in force at each trial."""

    failed: bool
    """Whether the first reference failed."""


def run(speakers: Speakers[Contours]) -> list[CustomerResult]:
    is_short = min(map(len, speakers)) < FULL_SCHEDULE_TAKES
    engine = Rosenberg(schedule=SHORT_SCHEDULE if is_short else TABLE_II, guarded=False)
    enrolled = [engine.enrol(takes[:TRAINING]) for takes in speakers]
    return [
        _run_customer(engine, speakers, n, others(enrolled, n, engine.cohort_size))
        for n in range(len(speakers))
    ]


def _run_customer(
    engine: Rosenberg,
    speakers: Speakers[Contours],
    customer: int,
    impostors: Sequence[RosenbergReference],
    first: int = TRAINING,
) -> CustomerResult:
    """From the five takes before `first`. If that reference fails and takes remain, the customer
    enrols again, and the trials so far are left out, as they are in the paper."""
    takes, cohort = speakers[customer], [Neighbour(other, 0.0) for other in impostors]
    reference = engine.enrol(takes[first - TRAINING : first])
    rows, numbers, rejections = [], [], 0
    for turn in range(first, len(takes)):
        if reference.number not in numbers:
            offline = np.array([reference.distances(other.takes[-1]) for other in impostors])
            whole, selected = (
                engine.criterion(reference, offline, select=s) for s in (False, True)
            )
        criteria = reference.criterion or whole, whole, selected
        tried = [reference.distances(take) for take in claims(speakers, customer, turn)]
        rows.append([[c.threshold, *map(c.distance, tried)] for c in criteria])
        numbers.append(reference.number)
        if criteria[0].distance(tried[0]) <= criteria[0].threshold:
            reference = engine.adapt(reference, takes[turn], cohort)
            continue
        rejections += 1
        if reference.failed(rejections) and (again := turn + 1 + TRAINING) < len(takes) - 1:
            return _run_customer(engine, speakers, customer, impostors, again)._replace(failed=True)
    tables = zip(CRITERIA, np.swapaxes(rows, 0, 1), strict=True)
    histories = {name: History(table[:, 1:], table[:, 0]) for name, table in tables}
    return CustomerResult(histories, numbers, reference.failed(rejections))


def chapter(results: Sequence[CustomerResult], takes: int) -> Chapter:
    trials = {name: [result.histories[name] for result in results] for name in CRITERIA}
    operational = trials["operational"]
    numbers = np.concatenate([result.references for result in results])
    ratios = {name: np.vstack([h.ratios for h in histories]) for name, histories in trials.items()}
    common = [n for n in np.unique(numbers).tolist() if np.sum(numbers == n) >= len(results) / 2]
    by_reference = {
        name: {n: errors([ratios[name][numbers == n]]) for n in common} for name in CRITERIA
    }
    failed = sum(result.failed for result in results)
    note = f"{failed} of {len(results)} first references failed; in the paper, 20 to 25 % did."
    if takes < FULL_SCHEDULE_TAKES:
        waits = ", ".join(str(stage.wait) for stage in SHORT_SCHEDULE)
        note += (
            f" With fewer than {FULL_SCHEDULE_TAKES} takes a speaker, Table II is shortened: "
            f"updates come after {waits} accepted takes."
        )
    deferrals: list[list[Cell]] = []
    for margin, paper in (0, 0.0), (0.05, 4.0), (0.1, 7.0):
        share, rates = deferring(operational, margin)
        deferrals.append([f"{margin:.0%}", share, *rates, paper])
    tables = [
        ReportTable(
            "Average error rates (Table III)",
            ["Criterion", "FR", "FA", "Paper: FR", "Paper: FA"],
            [
                [name, *errors([ratios[name]]), *paper]
                for name, paper in zip(CRITERIA, TABLE_III, strict=True)
            ],
            note,
        ),
        ReportTable(
            "Operational error rates by reference (Figure 6)",
            ["Reference", "Customers' trials", "FR", "FA"],
            [
                [n, int(np.sum(numbers == n)), *rates]
                for n, rates in by_reference["operational"].items()
            ],
        ),
        ReportTable(
            "Deferred decisions (III)",
            ["Within", "Deferred", "FR", "FA", "Paper: deferred"],
            deferrals,
            "In the paper FR fell by 15 and 24 %, and FA by 22 and 39 %, of what they were.",
        ),
    ]
    typical = sorted(
        results, key=lambda result: errors([result.histories["operational"].ratios]).mean
    )[len(results) // 2]
    drawn = {
        "rosenberg-5-history": plots.customer_history(
            typical.histories["operational"], typical.references
        ),
        "rosenberg-6-references": plots.errors_by_reference(by_reference),
        "rosenberg-7-threshold": plots.errors_by_threshold(operational),
        "rosenberg-8-customers": plots.errors_by_customer(
            operational, trials["selected measurements"]
        ),
    }
    return Chapter("Rosenberg, 1976", tables, drawn)
