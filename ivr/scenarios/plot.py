"""A picture of how a scenario's calls came out."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from voiceline.ivr.evaluation.style import COLOURS, FAINT, styled
from voiceline.ivr.scenarios.running import CheckResult


def draw_outcomes(results: Sequence[CheckResult], path: Path) -> None:
    """One bar for each check, split by decision and reason."""
    outcomes = sorted({outcome for result in results for outcome in result.outcomes})
    # No green, which would read as an accept.
    others = iter([COLOURS[1], *COLOURS[3:], *[FAINT] * len(outcomes)])
    with styled():
        figure = Figure((9, 1.6 + 0.35 * len(results)))
        axes, left = figure.subplots(), [0.0] * len(results)
        for outcome in outcomes:
            shares = [100 * r.outcomes[outcome] / len(r.verdicts) for r in results]
            colour = COLOURS[0] if outcome.startswith("accept") else next(others)
            axes.barh(range(len(results)), shares, left=left, label=outcome, color=colour)
            left = [start + share for start, share in zip(left, shares, strict=True)]
        axes.set_yticks(range(len(results)), [result.check.title for result in results])
        axes.set(xlim=(0, 100), xlabel="Calls (%)")
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
        figure.legend(loc="outside lower center", ncols=3)
        figure.savefig(path)
