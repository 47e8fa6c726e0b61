"""The DTW kernel beside dtaidistance's C code, on 200 x 200 frames of 18 values.

    pip install dtaidistance
    python -m scripts.bench.dtw

Ours also finds the path, which the peer's `distance_fast` does not.
"""

import time
import timeit
from functools import partial

import numpy as np
from dtaidistance import dtw_ndim

from voiceline.dsp.speech.dtw import Metric, align


def microseconds(function):
    function()
    return min(timeit.repeat(function, timer=time.process_time, number=100, repeat=9)) * 1e4


def main():
    theirs = np.random.default_rng(0).normal(size=(2, 200, 18))
    ours = theirs.astype(np.float32)
    print("| Band | voiceline, µs | dtaidistance, µs | Ratio |\n|---|---|---|---|")
    for band in 20, 50, 200:
        own = microseconds(partial(align, *ours, metric=Metric.SQUARED, band=band))
        peer = microseconds(partial(dtw_ndim.distance_fast, *theirs, window=band + 1))
        print(f"| {band} | {own:.0f} | {peer:.0f} | {peer / own:.1f} |")


if __name__ == "__main__":
    main()
