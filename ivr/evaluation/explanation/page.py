"""An explanation as a page, with its plots."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voiceline.dsp.audio import RATE
from voiceline.dsp.engines.account import Account, Warp
from voiceline.dsp.speech.endpoints import find_speech
from voiceline.ivr.evaluation.comparison import draw_wave
from voiceline.ivr.evaluation.explanation.findings import TakeFinding
from voiceline.ivr.evaluation.pages import pages
from voiceline.ivr.evaluation.style import FAINT, INK, OWNER, STRANGER, as_svg, styled
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification.evidence import JudgedTake


def as_html(explanation: Mapping[str, object]) -> str:
    plots = {"take_plot": take_plot, "terms_plot": terms_plot, "find_speech": find_speech}
    return pages().get_template("explanation/page.html").render(**explanation, **plots)


@styled()
def take_plot(finding: TakeFinding) -> bytes:
    take, warp = finding.take, finding.account.warp if finding.account else None
    rows = 3 + len(warp.contours) if warp else 1
    figure = Figure(figsize=(10, 0.6 + 1.45 * rows))
    plots = list(figure.subplots(rows, squeeze=False)[:, 0])
    _draw_take(plots[0], take)
    if warp:
        _draw_path(plots[1], warp)
        _draw_steps(plots[2:], warp)
    for axes in plots[:2]:
        axes.set(xlim=(0, len(take.answer) / RATE or 1))
    plots[:2][-1].set(xlabel="Seconds of the recording")
    return as_svg(figure)


@styled()
def terms_plot(account: Account, threshold: float) -> bytes:
    """Each term begins where the one before it ended."""
    names, terms = [*account.terms, "The score"], np.array([*account.terms.values()])
    figure = Figure(figsize=(10, 0.9 + 0.32 * len(names)))
    axes = figure.subplots()
    axes.use_sticky_edges = False
    colours = [OWNER if term >= 0 else STRANGER for term in terms]
    sizes, starts = [*terms, terms.sum()], [0, *terms.cumsum()[:-1], 0]
    axes.barh(range(len(names)), sizes, 0.6, starts, color=[*colours, INK])
    axes.set_yticks(
        range(len(names)), [f"{n}  {s:+z.2f}" for n, s in zip(names, sizes, strict=True)]
    )
    axes.axvline(threshold, color=INK, linestyle="--", linewidth=1)
    axes.set(xlabel=f"Score. The dashed line is the threshold, {threshold:.2f}")
    axes.invert_yaxis()
    return as_svg(figure)


def _draw_take(axes: Axes, take: JudgedTake) -> None:
    axes.set(title="Waveform, with the endpoints of the speech")
    if len(take.answer) < RATE // 10:
        return
    draw_wave(axes, take.answer, find_speech(take.answer), FAINT)
    if take.flaw is Reason.CLIPPED:
        (peaks,) = np.nonzero(abs(take.answer) > 0.95 * abs(take.answer).max())
        peaks = peaks[:: len(peaks) // 1000 + 1]
        axes.plot(peaks / RATE, take.answer[peaks], ".", color=STRANGER, markersize=3)
        axes.set(title="Waveform, with the clipped peaks marked")
    said = take.comparison if take.digits and not take.flaw else None
    if said and (times := said.engine.digit_times(said.template, said.analysis)):
        for digit, start, stop in times:
            axes.axvspan(start, stop, color=OWNER, alpha=0.1, linewidth=0)
            across = axes.get_xaxis_transform()
            axes.text((start + stop) / 2, 0.85, digit, transform=across, weight="bold")
        axes.set(title="Waveform, with where each digit that was asked for fits best")


def _draw_path(axes: Axes, warp: Warp) -> None:
    take, template = np.asarray(warp.take), np.asarray(warp.template)
    axes.plot(take[[0, -1]], template[[0, -1]], color=FAINT, linestyle=":")
    axes.plot(take, template, color=INK)
    axes.set(title="Warp path: seconds of the template, against an even pace")


def _draw_steps(plots: list[Axes], warp: Warp) -> None:
    """Step by step along the path, since in either one's time a missing word would take none."""
    (evidence, *contours), votes = plots, np.asarray(warp.evidence, float)
    steps = np.arange(len(votes))
    evidence.fill_between(steps, votes.clip(min=0), color=OWNER, linewidth=0, label="For")
    evidence.fill_between(steps, votes.clip(max=0), color=STRANGER, linewidth=0, label="Against")
    evidence.set(title=warp.unit)
    for axes, (name, (own, heard)) in zip(contours, warp.contours.items(), strict=True):
        axes.plot(steps, own, color=OWNER, label="Template")
        axes.plot(steps, heard, color=INK, label="Take")
        axes.set(title=name)
        if len(known := (both := np.r_[own, heard])[np.isfinite(both)]) and np.ptp(known):
            low, high = np.quantile(known, [0.02, 0.98])  # a stray pitch would flatten the rest
            axes.set(ylim=np.array([low, high]) + (high - low or 1) * np.array([-0.15, 0.15]))
    for axes in evidence, *contours[:1]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, borderpad=0)
    ticks = np.linspace(0, steps[-1], 11).round().astype(int)
    for axes in plots:
        axes.set(xlim=(0, steps[-1] or 1), xticks=ticks, xticklabels=[])
    plots[-1].set_xticks(ticks, [f"{second:.2f}" for second in np.asarray(warp.take)[ticks]])
    plots[-1].set(xlabel="Along the warp path, marked in seconds of the recording")
