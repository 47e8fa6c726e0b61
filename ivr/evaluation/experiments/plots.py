"""Plots like the papers' figures. Draw them inside `style.styled()`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voiceline.dsp.engines.classic import equal_error_threshold
from voiceline.ivr.evaluation.experiments.trials import History, Percentages, errors
from voiceline.ivr.evaluation.rates import Values
from voiceline.ivr.evaluation.style import COLOURS, FAINT, INK, OWNER, STRANGER

REJECTED, ACCEPTED = "Customers rejected", "Impostors accepted"


def customer_history(history: History, references: Sequence[int]) -> Figure:
    figure, (axes,) = _figure("A typical customer's history (Rosenberg's Figure 5)")
    trials, own = np.arange(1, len(references) + 1), history.distances[:, 0]
    edges, rejected = np.arange(len(trials) + 1) + 0.5, own > history.thresholds
    axes.stairs(history.thresholds, edges, baseline=None, color=INK, lw=1.5, label="Threshold")
    axes.plot(trials[~rejected], own[~rejected], "o", color=OWNER, label="Accepted")
    axes.plot(trials[rejected], own[rejected], "X", color=STRANGER, markersize=8, label="Rejected")
    for number, start in zip(*np.unique(references, return_index=True), strict=True):
        axes.axvline(edges[start], color=FAINT, linewidth=0.8, linestyle=":")
        axes.annotate(str(number), (edges[start], 0), (4, 4), textcoords="offset points")
    axes.set(xlabel="Trial, under the number of its reference", ylabel="Overall distance")
    axes.set_ylim(0, 1.1 * max(own.max(), history.thresholds.max()))
    axes.set_xlim(edges[0], edges[-1])
    axes.grid(False, axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def errors_by_reference(criteria: Mapping[str, Mapping[int, Percentages]]) -> Figure:
    """The first criterion is the operational one."""
    figure, panels = _figure("Errors by reference (Rosenberg's Figure 6)", 2)
    styles: Sequence[dict[str, Any]] = (
        {"lw": 6, "color": FAINT, "alpha": 0.5},
        {"marker": "o"},
        {"marker": "s", "color": COLOURS[2]},
    )
    for kind, (axes, title) in enumerate(zip(panels, (REJECTED, ACCEPTED), strict=True)):
        for (name, rates), style in zip(criteria.items(), styles, strict=True):
            axes.plot(
                list(rates), [e[kind] for e in rates.values()], label=name.capitalize(), **style
            )
        axes.set(title=title, xlabel="Reference number", xticks=list(rates))
    _from_zero(panels[0], "Error rate (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def errors_by_threshold(histories: Sequence[History]) -> Figure:
    figure, (axes,) = _figure("Errors as every threshold is scaled (Rosenberg's Figure 7)")
    scales = np.linspace(0.5, 1.5, 11).tolist()
    rates = [errors((history.ratios for history in histories), scale) for scale in scales]
    axes.axvline(1, color=FAINT, linewidth=0.8)
    _both_errors(axes, scales, rates)
    axes.set(xlabel="Threshold, as a multiple of that in force")
    return figure


def errors_by_customer(operational: Sequence[History], selected: Sequence[History]) -> Figure:
    figure, panels = _figure("Each customer's error rates (Rosenberg's Figure 8)", 2)
    rejected = [errors([history.ratios]).rejected for history in operational]
    accepted = [errors([history.ratios]).accepted for history in selected]
    bins = np.arange(0, max(rejected + accepted) + 5.01, 5)
    panels[0].hist(rejected, bins, color=OWNER, edgecolor="white")
    panels[1].hist(accepted, bins, color=STRANGER, edgecolor="white")
    panels[0].set(title="Operational criterion", xlabel=f"{REJECTED} (%)", ylabel="Customers")
    panels[1].set(title="Selected measurements", xlabel=f"{ACCEPTED} (%)")
    panels[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def distance_ratios(kinds: Mapping[str, Values]) -> Figure:
    figure, panels = _figure("How well each parameter parts speakers (Furui's Figures 9 and 13)", 3)
    for axes, (title, rows) in zip(panels, kinds.items(), strict=True):
        indices = range(1, rows.shape[1] + 1)
        for row, label, mark in zip(
            rows, ("Coefficient", "Slope", "Curvature"), "os^", strict=True
        ):
            axes.plot(indices, row, marker=mark, markersize=4, label=label)
        axes.set(title=title, xlabel="Index", xticks=indices)
    panels[0].set(ylabel="Distance between speakers / within one", ylim=(1, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def segment_lengths(rates: Mapping[int, tuple[float, float]]) -> Figure:
    figure, (axes,) = _figure("Errors by the span of the polynomials (Furui's Figure 16)")
    labels = "Estimated thresholds, balanced", "A posteriori thresholds"
    axes.plot(list(rates), list(rates.values()), marker="o", label=labels)
    axes.set_xticks(list(rates), [str(ms or "none") for ms in rates])
    axes.set(xlabel="Segment (ms)")
    _from_zero(axes, "Mean of the two errors (%)")
    axes.legend()
    return figure


def estimated_thresholds(histories: Sequence[History]) -> Figure:
    figure, (axes,) = _figure("Each customer's threshold, foreseen and found (Furui's Figure 19)")
    estimated = [history.thresholds.mean() for history in histories]
    best = [equal_error_threshold(d[:, 0], d[:, 1:].ravel()) for d, _ in histories]
    axes.plot(
        estimated,
        best,
        "o",
        label=f"Customers (correlation {np.corrcoef(estimated, best)[0, 1]:.2f})",
    )
    axes.axline(
        (estimated[0], estimated[0]),
        slope=1,
        color=FAINT,
        linestyle="--",
        label="A perfect estimate",
    )
    axes.set(xlabel="Threshold from equation 12", ylabel="Equal-error threshold")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def withholding(points: Sequence[tuple[float, Percentages]]) -> Figure:
    figure, (axes,) = _figure("Errors as more decisions are withheld (Furui's Figure 24)")
    _both_errors(axes, [share for share, _ in points], [rates for _, rates in points])
    axes.set(xlabel="Customers' decisions withheld (%)")
    return figure


def _figure(title: str, panels: int = 1) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6 + panels, 4))
    figure.suptitle(title, x=0.01, ha="left", weight="bold")
    return figure, figure.subplots(1, panels, sharey=True, squeeze=False)[0]


def _both_errors(axes: Any, x: Sequence[float], rates: Sequence[Percentages]) -> None:
    axes.plot(x, [e.rejected for e in rates], "o-", color=OWNER, label=REJECTED)
    axes.plot(x, [e.accepted for e in rates], "s-", color=STRANGER, label=ACCEPTED)
    _from_zero(axes, "Error rate (%)")
    axes.figure.legend(loc="outside lower center", ncols=2)


def _from_zero(axes: Any, label: str) -> None:
    axes.set(ylabel=label, ylim=(0, max(1, 1.1 * axes.get_ylim()[1])))
