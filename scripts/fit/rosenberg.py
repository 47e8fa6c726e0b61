#!/usr/bin/env python3
"""Fit the Rosenberg engine's variances, ceiling and gates, and write them into the package."""

import math

import numpy as np
from msgspec.structs import replace

from scripts.fit.classic import ENROLMENT, UNFITTED, fit_gates, phrases, save
from voiceline.dsp.engines.rosenberg import FITTED, Rosenberg, RosenbergConstants
from voiceline.dsp.engines.rosenberg.contours import average, contours, differences


def typical_variances(corpus):
    """For each measurement, the median over customers' later takes."""
    squares = [
        differences(average(takes[:ENROLMENT]), takes[-1]).mean(axis=1)
        for speakers in corpus
        for takes in speakers
    ]
    return np.median(squares, axis=0).tolist()


def main():
    good, field = (list(phrases(contours, field=field)) for field in (False, True))
    constants = RosenbergConstants(typical_variances(good), 1, UNFITTED)
    gates = fit_gates(Rosenberg(constants=constants), good, field)
    # Move the ceiling to the standard gate, so that both of the score's tests pass at 0.
    shift = gates.accept["standard"]
    accept = {strictness: level - shift for strictness, level in gates.accept.items()}
    gates = replace(gates, accept=accept, odd=gates.odd - shift)
    save(replace(constants, ceiling=math.exp(-shift), gates=gates), FITTED)


if __name__ == "__main__":
    main()
