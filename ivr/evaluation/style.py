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
from numpy.typing import ArrayLike

from voiceline.ivr.evaluation.rates import Curve, Values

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
_ACCEPT_TICKS = 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60
_REJECT_TICKS = 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def draw_det(axes: Axes, curves: Mapping[str, Curve]) -> None:
    """Detection error trade-offs, on axes where normally distributed scores give a line."""
    for label, (_, accepts, rejects) in curves.items():
        # Only the corners of the staircase, which are far fewer than its steps.
        rises, falls = np.diff(rejects) > 0, np.diff(accepts) < 0
        corners = np.r_[True, (rises[1:] | rises[:-1]) & (falls[1:] | falls[:-1]), True]
        axes.plot(*det_place(accepts[corners], rejects[corners]), linewidth=2, label=label)
    across, up = det_place(np.array(_ACCEPT_TICKS) / 100, np.array(_REJECT_TICKS) / 100)
    axes.axline((0, 0), slope=1, color=FAINT, linewidth=0.8, linestyle=":")
    axes.set_xticks(across, [f"{tick:g}" for tick in _ACCEPT_TICKS])
    axes.set_yticks(up, [f"{tick:g}" for tick in _REJECT_TICKS])
    axes.set(xlim=(across[0] - 0.1, across[-1]), xlabel="Strangers accepted (%)")
    axes.set(ylim=(up[0] - 0.1, up[-1]), ylabel="Owners rejected (%)", aspect="equal")
    axes.legend(loc="upper right")


def det_place(accepts: ArrayLike, rejects: ArrayLike) -> tuple[Values, Values]:
    """Where rates lie on those axes. Any below the first tick lie on it."""
    deviate = np.vectorize(NormalDist().inv_cdf)
    return (
        deviate(np.clip(accepts, _ACCEPT_TICKS[0] / 100, 0.999)),
        deviate(np.clip(rejects, _REJECT_TICKS[0] / 100, 0.999)),
    )


def as_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
