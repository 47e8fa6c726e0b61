#!/usr/bin/env python3
"""Fit the Furui engine's weights, thresholds and gates, and write them into the package."""

from itertools import combinations

import numpy as np
from msgspec.structs import replace

from scripts.fit.classic import ENROLMENT, UNFITTED, fit_gates, phrases, save, strangers
from voiceline.dsp.engines.classic import equal_error_threshold
from voiceline.dsp.engines.furui import FITTED, Furui, FuruiConstants, contrast
from voiceline.dsp.engines.furui.matching import Matching
from voiceline.dsp.engines.furui.parameters import Analysis


def fit_thresholds(engine, corpus):
    """The fixed threshold, and equation 12 as the line through the paper's Figure 19."""
    own, others, spreads, contrasts = [], [], [], []
    for speakers in corpus:
        references = [engine.enrol(takes[:ENROLMENT]) for takes in speakers]
        apart = np.full((len(speakers),) * 2, np.nan)
        for i, j in combinations(range(len(speakers)), 2):
            apart[i, j] = apart[j, i] = engine.separation(references[i], references[j])
        spreads += list(np.nanmean(apart, axis=1) - np.nanstd(apart, axis=1))
        for reference, takes in zip(references, speakers, strict=True):
            contrasts.append((contrast(reference.contours) + contrast(takes[-1])) / 2)
            own.append([engine.distance(reference, t) for t in takes[ENROLMENT:]])
            others.append([engine.distance(reference, t) for t in strangers(speakers, takes)])
    best = list(map(equal_error_threshold, own, others))
    a, b = np.polyfit(spreads, best, 1).tolist()
    print(f"equation 12: a {a:.2f}, b {b:.2f}, correlation {np.corrcoef(spreads, best)[0, 1]:.2f}")
    return replace(
        engine.constants,
        fixed=equal_error_threshold(np.ravel(own), np.ravel(others)),
        a=a,
        b=b,
        contrast=float(np.median(contrasts)),
    )


def main():
    raw = list(phrases(Analysis().parameters))
    weights = Matching().weigh([takes[:ENROLMENT] for speakers in raw for takes in speakers])
    engine = Furui(constants=FuruiConstants(weights, 1, 0, 0, 1, UNFITTED))
    good, field = (list(phrases(engine.analyse, field=field)) for field in (False, True))
    engine = Furui(constants=fit_thresholds(engine, good), coverage=None)
    save(replace(engine.constants, gates=fit_gates(engine, good, field)), FITTED)


if __name__ == "__main__":
    main()
