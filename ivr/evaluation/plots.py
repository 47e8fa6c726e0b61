"""The report's plots, as SVG."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from voiceline.ivr.evaluation.rates import Values
from voiceline.ivr.evaluation.study import EngineResult
from voiceline.ivr.evaluation.style import INK, OWNER, STRANGER, as_svg, det_place, draw_det, styled

BINS = 48


@styled()
def det_plot(results: Sequence[EngineResult]) -> bytes:
    figure = Figure(figsize=(5.6, 5.4))
    axes = figure.subplots()
    draw_det(axes, {result.label: result.scores.curve for result in results})
    for result, line in zip(results, axes.get_lines(), strict=False):
        point = det_place(*result.scores.curve.at(result.figures.in_force.threshold))
        axes.plot(*point, "o", color=line.get_color(), markeredgecolor="white", markersize=9)
    return as_svg(figure)


@styled()
def score_plot(result: EngineResult) -> bytes:
    """How the scores fall, and beside that what each threshold would cost."""
    figure = Figure(figsize=(10, 3.4))
    spread, costs = figure.subplots(1, 2, sharex=True)
    owners, strangers, curve = result.scores.owners, result.scores.strangers, result.scores.curve
    marks = {"In force": (result.figures.in_force.threshold, "-")}
    if result.figures.recommended:
        marks["Recommended"] = result.figures.recommended.threshold, "--"
    edges = _edges([owners, strangers], [threshold for threshold, _ in marks.values()])

    for name, scores, colour in ("Strangers", strangers, STRANGER), ("Owners", owners, OWNER):
        shares = np.histogram(scores.clip(edges[0], edges[-1]), edges)[0] * 100 / len(scores)
        spread.stairs(shares, edges, fill=True, color=colour, alpha=0.6, label=name)
    spread.set(title="Scores", xlabel="Score", ylabel="Share of their trials (%)")

    cuts = np.linspace(edges[0], edges[-1], 400)
    accepts, rejects = 100 * np.array([curve.at(cut) for cut in cuts]).T
    costs.plot(cuts, accepts, color=STRANGER, linewidth=2, label="Strangers accepted")
    costs.plot(cuts, rejects, color=OWNER, linewidth=2, label="Owners rejected")
    costs.set(title="Errors at each threshold", xlabel="Threshold", ylabel="Errors (%)")
    costs.set(yscale="log", ylim=(0.02, 130), xlim=(edges[0], edges[-1]))
    costs.set_yticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    costs.minorticks_off()

    for name, (threshold, dashes) in marks.items():
        spread.axvline(threshold, color=INK, linewidth=1, linestyle=dashes, label=name)
        costs.axvline(threshold, color=INK, linewidth=1, linestyle=dashes)
    figure.legend(*spread.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return as_svg(figure)


def _edges(samples: Sequence[Values], thresholds: Sequence[float]) -> Values:
    """Bins that a few wild scores cannot stretch: those fall in the bins at either end."""
    ends = [*np.ravel([np.quantile(scores, [0.005, 0.995]) for scores in samples]), *thresholds]
    margin = 0.04 * np.ptp(ends) or 1
    return np.linspace(min(ends) - margin, max(ends) + margin, BINS + 1)
