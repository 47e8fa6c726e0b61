"""Each kernel that uses dsp/lanes.py, beside the quickest plain loop that was found for it.

    python -m scripts.bench.lanes

A kernel keeps its lanes only while the plain loop takes a third longer. The sizes are a claim's.
"""

import time
import timeit

import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.signalling.goertzel import BLOCK, FILTERS, goertzel, tune
from voiceline.dsp.speech.dtw import Metric, frame_costs
from voiceline.dsp.speech.frames import product


@kernel
def plain_product(frames, matrix):
    columns, out = matrix.T.copy(), np.empty((len(frames), matrix.shape[1]), np.float32)
    for t in range(len(frames)):
        for m in range(len(columns)):
            total = np.float32(0)
            for k in range(len(matrix)):
                total += frames[t, k] * columns[m, k]
            out[t, m] = total
    return out


@kernel
def plain_costs(guide, other, *_):
    across, costs = other.T.copy(), np.zeros((len(guide), len(other)), np.float32)
    for n in range(len(guide)):
        for first in range(0, len(across), 8):
            own, values = guide[n, first:], across[first:]
            for m in range(len(other)):
                total = costs[n, m]
                for k in range(8):
                    total += (values[k, m] - own[k]) ** 2
                costs[n, m] = total
    return np.sqrt(costs)


@kernel
def plain_goertzel(samples, tuning, blocks):
    for block in range(len(blocks)):
        sound = samples[block * BLOCK :]
        for k in range(FILTERS):
            cosine, sine = tuning[0, k], tuning[1, k]
            last = before = np.float32(0)
            for n in range(BLOCK):
                last, before = sound[n] - before + (cosine + cosine) * last, last
            blocks[block, 0, k], blocks[block, 1, k] = cosine * last - before, sine * last


def microseconds(function, arguments):
    function(*arguments)
    runs = timeit.repeat(
        lambda: function(*arguments), timer=time.process_time, number=50, repeat=40
    )
    return min(runs) / 50 * 1e6


def main():
    def noise(*shape):
        return np.random.default_rng(shape).random(shape, np.float32)

    frames = noise(125, 32), noise(150, 32), Metric.EUCLIDEAN.value, 150
    second = noise(200 * BLOCK), tune([697]), noise(200, 2, FILTERS)
    print("| Kernel | With lanes, µs | Plain, µs | Ratio |\n|---|---|---|---|")
    for own, plain, arguments in (
        (product, plain_product, (noise(125, 128), noise(128, 32))),
        (frame_costs, plain_costs, frames),
        (goertzel, plain_goertzel, second),
    ):
        quick, slow = microseconds(own, arguments), microseconds(plain, arguments)
        print(f"| `{own.__name__}` | {quick:.0f} | {slow:.0f} | {slow / quick:.1f} |")


if __name__ == "__main__":
    main()
