"""The cheapest path of a take along a chain of states: pause, digit, pause, digit, ..., pause.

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

_STAY, _SKIP = np.float32(0.05), np.float32(0.15)  # for a frame that moves on by 0 or 2 states


@kernel
def follow(costs: Frames, pauses: Mask) -> tuple[float, Indices]:
    """The cost from one end of the chain to the other, and the state of each frame."""
    frames, states = len(costs), len(pauses)
    stay, skip = np.empty(states, np.float32), np.empty(states, np.float32)
    for n in range(states):
        stay[n], skip[n] = 0 if pauses[n] else _STAY, 0 if pauses[n - 1] else _SKIP
    total = np.full((frames + 1, states + 2), FAR, np.float32)
    total[0, 2] = 0
    for t in range(frames):
        before, now, cost = total[t], total[t + 1], costs[t]
        for n in range(states):
            now[n + 2] = cost[n] + min(before[n + 2] + stay[n], before[n + 1], before[n] + skip[n])
    n = states - 1 if total[frames, states + 1] < total[frames, states] else states - 2
    least, path = total[frames, n + 2], np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        path[t] = n
        stayed, stepped, skipped = total[t, n + 2] + stay[n], total[t, n + 1], total[t, n] + skip[n]
        if min(stepped, skipped) < stayed:
            n = max(n - (1 if stepped <= skipped else 2), 0)
    return float(least), path


@kernel
def cheapest(costs: Frames, pauses: Mask, entry: float) -> float:
    """The cost of whichever of the chain's digits fit best, in any order, at `entry` for each."""
    before, now = np.full(len(pauses), FAR, np.float32), np.full(len(pauses), FAR, np.float32)
    between = np.float32(0)
    for t in range(len(costs)):
        cost, entered = costs[t], between + np.float32(entry)
        between += cost[0]
        for n in range(len(pauses)):
            if pauses[n]:
                before[n] = entered
        for n in range(1, len(pauses)):
            skipped = FAR if pauses[n - 1] else before[n - 2] + _SKIP
            now[n] = cost[n] + min(before[n] + _STAY, before[n - 1], skipped)
            if pauses[n] and not pauses[n - 1]:
                between = min(between, now[n - 1], skipped + cost[n])
        before, now = now, before
    return float(between)
