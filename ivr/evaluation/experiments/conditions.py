"""The conditions of Furui's experiments, each with the error rates that he reports."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from voiceline.dsp.engines.furui import Update
from voiceline.dsp.engines.furui.matching import SELECTED, Matching
from voiceline.dsp.engines.furui.parameters import Analysis
from voiceline.dsp.simulation.transmission import TRANSMISSIONS
from voiceline.ivr.evaluation.experiments.trials import TRAINING

SEGMENTS_MS = 0, 50, 90, 130, 170, 210


class Condition(NamedTuple):
    analysis: Analysis = Analysis()
    matching: Matching = Matching()
    selected: int = SELECTED
    update: Update | None = "seventh"
    training: int = TRAINING

    first_test: int = TRAINING
    """The training takes are those just before this one."""

    transmissions: tuple[str, str] | None = None
    """Of the training takes, then of the test takes."""

    tilted: bool = False
    """Whether the test takes go without pre-emphasis, as if on a very different line."""


class Experiment(NamedTuple):
    name: str
    condition: Condition

    estimated: float | None = None
    """The paper's mean of the two errors, in percent, with thresholds from equation 12."""

    a_posteriori: float | None = None


STANDARD = Condition()
FFT = Condition(Analysis("fft-cepstra"))
LOG_AREA = Condition(Analysis("log-area-ratios"))
KINDS = {"LPC cepstra": STANDARD, "FFT cepstra": FFT, "Log area ratios": LOG_AREA}
# The floor comes after the pre-emphasis, so it would turn a tilt into noise.
SEGMENTS = {ms: Condition(Analysis(segment_ms=ms, floor=0), tilted=True) for ms in SEGMENTS_MS}

_WITH_MEAN = Analysis(remove_mean=False)
_NARROW = Analysis(rate=6000)
_MIXED = Condition(_NARROW, transmissions=("ADPCM", "LPC"))
_FIXED_ENDS = Condition(matching=Matching(free_ends=False))
_TABLE_IX = (
    *((0.46, 0.02), (1.04, 0.08), (0.80, 0.02)),
    *((1.05, 0.08), (0.91, 0.06), (1.14, 0.12)),
    *((0.77, 0.04), (0.97, 0.14), (0.84, 0.02)),
)


def experiments(takes: int) -> dict[str, list[Experiment]]:
    """By table, for speakers with at least this many takes."""
    sizes = {
        n: paper for n, paper in [(3, (0.78, 0.14)), (5, (0.42, 0.04)), (10, ())] if n < takes - 1
    }
    return {
        "Parameters (Tables II, XII and XIII; VI-J)": [
            Experiment("standard: 18 of 30, LPC cepstra", STANDARD, 0.46, 0.02),
            Experiment("mean kept", Condition(_WITH_MEAN), 0.19, 0.0),
            Experiment("all 30 parameters", Condition(selected=30)),
            Experiment("log area ratios", LOG_AREA, None, 1.59),
            Experiment("FFT cepstra", FFT, 0.31, 0.02),
            Experiment("with pitch and intensity", Condition(Analysis(prosody=True), selected=20)),
        ],
        "Updating (Tables IV and V)": [
            Experiment("never", Condition(update=None)),
            Experiment("every seventh access", STANDARD, 1.42, 0.71),
            Experiment("every access", Condition(update="each"), 0.57, 0.48),
            Experiment(
                "every access, then every seventh", Condition(update="each-then-seventh"), 0.77
            ),
        ],
        "Transmission, from training to test (Tables VIII to X)": [
            *(
                Experiment(" to ".join(pair), Condition(_NARROW, transmissions=pair), *paper)
                for pair, paper in zip(
                    product(TRANSMISSIONS, TRANSMISSIONS), _TABLE_IX, strict=True
                )
            ),
            Experiment(
                "ADPCM to LPC, distance D1",
                _MIXED._replace(matching=Matching("squared")),
                1.21,
                0.16,
            ),
            Experiment(
                "ADPCM to LPC, mean kept",
                _MIXED._replace(analysis=replace(_NARROW, remove_mean=False)),
                1.22,
                0.52,
            ),
        ],
        "Test takes without pre-emphasis (Tables XI and XIV)": [
            Experiment("mean removed", SEGMENTS[90], 0.75, 0.14),
            Experiment(
                "mean kept", Condition(replace(_WITH_MEAN, floor=0), tilted=True), 11.86, 9.66
            ),
            Experiment("no polynomial coefficients", SEGMENTS[0], 1.99, 0.64),
            *(
                Experiment(f"segments of {ms} ms", SEGMENTS[ms])
                for ms in SEGMENTS
                if ms not in (0, 90)
            ),
        ],
        "Registration (Table XV, Figure 17)": [
            Experiment("free ends, guided by the shorter", STANDARD, 0.19, 0.0),
            Experiment("constrained ends", _FIXED_ENDS, 0.42, 0.04),
            Experiment("guided by the input", Condition(matching=Matching(guide="input"))),
        ],
        "Training takes, with constrained ends and no updating (Table XVI)": [
            Experiment(
                f"{n} takes",
                _FIXED_ENDS._replace(update=None, training=n, first_test=max(sizes)),
                *paper,
            )
            for n, paper in sizes.items()
        ],
    }
