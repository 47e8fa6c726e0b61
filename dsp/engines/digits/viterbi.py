"""The cheapest path of a take through words, each of which is a row of states."""

import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.frames import Frames

STATES = 8
"""Of each digit. A frame stays in its state, or moves on by one or two."""

PAUSE = 10 * STATES
"""The one state for whatever comes before, between and after the digits."""

_FAR = np.float32(1e30)


@kernel
def follow(costs: Frames, digits: Indices) -> tuple[float, Indices]:
    """The cost of these digits in this order, and the state of each frame."""
    span = STATES + 1
    chain = np.full(len(digits) * span + 1, PAUSE)
    for n in range(len(chain) - 1):
        if n % span:
            chain[n] = digits[n // span] * STATES + n % span - 1
    total = np.full((len(costs) + 1, len(chain) + 2), _FAR, np.float32)
    total[0, 2] = 0
    for t in range(len(costs)):
        for n in range(len(chain)):
            before = min(total[t, n], total[t, n + 1], total[t, n + 2])
            total[t + 1, n + 2] = before + costs[t, chain[n]]
    states, at = np.empty(len(costs), np.int64), len(chain) - 1 + total[-1, -2:].argmin() + 1
    cost = total[-1, at]
    for t in range(len(costs) - 1, -1, -1):
        states[t] = chain[at - 2]
        at -= total[t, at - 2 : at + 1][::-1].argmin()
    return float(cost), states


@kernel
def cheapest(costs: Frames) -> float:
    """The cost of whichever digits fit best, however many."""
    total, between = np.full((10, STATES + 2), _FAR, np.float32), np.float32(0)
    for t in range(len(costs)):
        total[:, 1], between = between, between + costs[t, PAUSE]
        for digit in range(10):
            row = total[digit]
            for n in range(STATES + 1, 1, -1):
                row[n] = min(row[n - 2], row[n - 1], row[n]) + costs[t, digit * STATES + n - 2]
            between = min(between, row[-1], row[-2])
    return float(between)
