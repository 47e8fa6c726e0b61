"""Where a chart's marks go, in per cent of its width and height, so that it fits any screen."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from voiceline.store.calls import Verdict
from voiceline.store.traffic import Tally

BARS = 24
STACK = "accept", "reject", "other"


class ScoreMark(NamedTuple):
    verdict: Verdict
    left: float
    right: float
    score: float
    threshold: float


class Bar(NamedTuple):
    kind: str
    left: float
    width: float
    top: float
    height: float


class Chart(NamedTuple):
    marks: Sequence[ScoreMark | Bar]
    ticks: dict[str, float]
    start: datetime
    end: datetime


class _Axis:
    """Covers a range in a few round steps."""

    def __init__(self, low: float, high: float) -> None:
        from matplotlib.ticker import MaxNLocator  # slow to load, and the service may never need it

        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        values = [round(float(tick), 10) + 0 for tick in ticks]  # never 1e-17 or -0
        self._low, self._high = values[0], values[-1]
        self.ticks = {f"{value:g}": self.place(value) for value in values}

    def place(self, value: float) -> float:
        return round(100 * (self._high - value) / (self._high - self._low), 2)


def score_chart(verdicts: Sequence[Verdict]) -> Chart | None:
    """A customer's claims in turn, each against the threshold that it faced."""
    scored = [
        (verdict, verdict.score, verdict.threshold)
        for verdict in verdicts
        if verdict.score is not None and verdict.threshold is not None
    ]
    if not scored:
        return None
    values = [value for _, *pair in scored for value in pair]
    margin = (max(values) - min(values)) / 20 or 1
    axis, width = _Axis(min(values) - margin, max(values) + margin), 100 / len(scored)
    claims = [
        ScoreMark(verdict, n * width, (n + 1) * width, axis.place(score), axis.place(threshold))
        for n, (verdict, score, threshold) in enumerate(scored)
    ]
    return Chart(claims, axis.ticks, claims[0].verdict.at, claims[-1].verdict.at)


def traffic_chart(tallies: Sequence[Tally], start: datetime, end: datetime) -> Chart:
    """Calls in equal spans of time, stacked by how they came out."""
    width = 100 / BARS
    columns: list[Counter[str]] = [Counter() for _ in range(BARS)]
    for tally in tallies:
        columns[tally.span][tally.decision if tally.decision in STACK else "other"] += tally.calls
    axis, bars = _Axis(0, max(5, *(column.total() for column in columns))), []
    for n, column in enumerate(columns):
        below = 0
        for kind in filter(column.get, STACK):
            top, bottom = axis.place(below + column[kind]), axis.place(below)
            bars.append(Bar(kind, (n + 0.15) * width, 0.7 * width, top, bottom - top))
            below += column[kind]
    return Chart(bars, axis.ticks, start, end)
