"""How every plot looks. Draw inside `styled()`, in which users' text is never taken for maths."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from statistics import NormalDist

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ivr.evaluation.rates import Curve, Values

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
OWNER, STRANGER = COLOURS[:2]
INK, FAINT, GRID = "#1f2933", "#7b8794", "#e4e7eb"

_STYLE = {
    "axes.edgecolor": FAINT,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS * 2, linestyle=["-"] * 6 + ["--"] * 6),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "grid.color": GRID,
    "legend.frameon": False,
    "savefig.dpi": 130,
    "svg.hashsalt": "voiceline",  # so that the same figures make the same file
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.color": FAINT,
    "ytick.labelcolor": INK,
}
_DET_PERCENTS = 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def draw_det(axes: Axes, curves: Mapping[str, Curve]) -> None:
    """Detection error trade-offs, on axes where normally distributed scores give a line."""
    ticks, labels = deviates(np.array(_DET_PERCENTS) / 100), [f"{p:g}" for p in _DET_PERCENTS]
    limits = ticks[0], ticks[-1]
    axes.plot(limits, limits, color=FAINT, linewidth=0.8, linestyle=":")
    for label, (_, accepts, rejects) in curves.items():
        # Only the corners of the staircase, which are far fewer than its steps.
        turns = np.diff(np.diff(rejects) > 0, prepend=True, append=True)
        turns[[0, -1]] = True
        axes.plot(deviates(accepts[turns]), deviates(rejects[turns]), linewidth=2, label=label)
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel="Strangers accepted (%)", ylabel="Owners rejected (%)")
    axes.legend(loc="upper right")


def deviates(rates: Values) -> Values:
    """Where rates lie on a DET axis. A rate of 0 lies on its edge."""
    lowest = _DET_PERCENTS[0] / 100
    return np.array([NormalDist().inv_cdf(rate) for rate in rates.clip(lowest, 1 - lowest)])


def as_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
