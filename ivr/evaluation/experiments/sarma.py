"""Sarma and Venugopal's Table I (1977), and their four estimates of one classifier's error."""

import warnings

import numpy as np

from voiceline.dsp.audio import Samples
from voiceline.dsp.engines.furui.parameters import Analysis
from voiceline.ivr.evaluation.experiments.report import Cell, Chapter, ReportTable
from voiceline.ivr.evaluation.experiments.trials import Speakers
from voiceline.ivr.evaluation.sarma import SampleSizeWarning, speaker_errors, table_one
from voiceline.ivr.evaluation.splits import Method

SPEAKERS, TAKES = 5, 8  # the paper's example
FEATURES = 1, 4, 8


def chapter(speakers: Speakers[Samples]) -> Chapter:
    cells = table_one()
    gaps = np.abs([(c.test - c.paper_test, c.design - c.paper_design) for c in cells])
    simulated = ReportTable(
        "Test and design error of the first class, by simulation (Table I)",
        ["Samples", "Optimal", "Features", "Test", "Paper: test", "Design", "Paper: design"],
        [
            [
                "{} and {}".format(*c.sizes),
                c.optimal,
                c.features,
                c.test,
                c.paper_test,
                c.design,
                c.paper_design,
            ]
            for c in cells
        ],
        f"As fractions. {np.sum(gaps < 0.005)} of {gaps.size} are within 0.005 of the paper.",
        places=4,
    )
    return Chapter("Sarma and Venugopal, 1977", [simulated, _estimates(speakers)], {})


def _estimates(speakers: Speakers[Samples]) -> ReportTable:
    cepstra = Analysis(remove_mean=False, segment_ms=0).parameters
    means = [
        np.array([cepstra(take).mean(axis=0) for take in takes[:TAKES]], np.float64)
        for takes in speakers[:SPEAKERS]
    ]
    with warnings.catch_warnings(action="ignore", category=SampleSizeWarning):
        rows: list[list[Cell]] = [
            [count, *(100 * speaker_errors(means, method, count).first for method in Method)]
            for count in FEATURES
        ]
    return ReportTable(
        "Four estimates of false rejection (II)",
        ["Features", *(method.value for method in Method)],
        rows,
        f"For the mean cepstra of {len(means)} speakers' first takes. Beyond two features there "
        "are fewer than three takes for each, which is the case that the paper warns of.",
    )
