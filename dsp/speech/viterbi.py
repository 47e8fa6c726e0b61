"""The cheapest path of a take along a chain of states: pause, word, pause, word, ..., pause.

This is DTW with the take as the guide, where a pause may last any time or none. `costs` has a row
for each frame and a column for each state.
"""

import numpy as np

from voiceline.dsp.jit import kernel
from voiceline.dsp.speech.dtw import Indices
from voiceline.dsp.speech.endpoints import Mask
from voiceline.dsp.speech.frames import Frames

FAR = np.float32(1e9)
"""The cost of a chain that is too long for the take."""

STAY, SKIP = 0.05, 0.15
"""The usual prices for `follow`, which are those of `cheapest`."""


@kernel
def follow(
    costs: Frames, pauses: Mask, staying: float, skipping: float, pausing: float
) -> tuple[float, Indices]:
    """The cost from one end of the chain to the other, and the state of each frame.

    There is a price for a frame that moves on by 0 or 2 states, and for a pause between words.
    """
    frames, states = len(costs), len(pauses)
    stay, step, skip = np.empty((3, states), np.float32)
    for n in range(states):
        stay[n] = 0 if pauses[n] else staying
        step[n] = pausing if pauses[n] and 0 < n < states - 1 else 0
        skip[n] = step[n] + (0 if pauses[n - 1] else skipping)
    total = np.full((frames + 1, states + 2), FAR, np.float32)
    total[0, 2] = 0
    for t in range(frames):
        before, now, cost = total[t], total[t + 1], costs[t]
        for n in range(states):
            moved = min(before[n + 1] + step[n], before[n] + skip[n])
            now[n + 2] = cost[n] + min(before[n + 2] + stay[n], moved)
    n = states - 1 if total[frames, states + 1] < total[frames, states] else states - 2
    least, path = total[frames, n + 2], np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        path[t] = n
        stepped, skipped = total[t, n + 1] + step[n], total[t, n] + skip[n]
        if min(stepped, skipped) < total[t, n + 2] + stay[n]:
            n = max(n - (1 if stepped <= skipped else 2), 0)
    return float(least), path


@kernel
def cheapest(costs: Frames, pauses: Mask, entry: float) -> float:
    """The cost of whichever of the chain's words fit best, in any order, at `entry` for each."""
    before, now = np.full(len(pauses), FAR, np.float32), np.full(len(pauses), FAR, np.float32)
    between = np.float32(0)
    for t in range(len(costs)):
        cost, entered = costs[t], between + np.float32(entry)
        between += cost[0]
        for n in range(len(pauses)):
            if pauses[n]:
                before[n] = entered
        for n in range(1, len(pauses)):
            skipped = FAR if pauses[n - 1] else before[n - 2] + np.float32(SKIP)
            now[n] = cost[n] + min(before[n] + np.float32(STAY), before[n - 1], skipped)
            if pauses[n] and not pauses[n - 1]:
                between = min(between, now[n - 1], skipped + cost[n])
        before, now = now, before
    return float(between)
