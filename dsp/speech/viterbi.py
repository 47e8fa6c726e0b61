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
def cheapest(costs: Frames, pauses: Mask, unsaid: Frames, entry: float, in_order: bool) -> float:
    """The cost of the chain's words in their order, or else of whichever fit best in any order.

    Each word costs `entry`. Any of its states may be passed over, at that state's price `unsaid`,
    though a single one within the word costs no more than `SKIP`.
    """
    (edges,), total = pauses.nonzero(), np.full(len(pauses), FAR, np.float32)
    waiting = np.full(len(edges) if in_order else 1, FAR, np.float32)  # before each word
    waiting[0] = 0
    for cost in costs:
        entered, waiting = waiting + np.float32(entry), waiting + cost[0]
        for word in range(len(edges) - 1):
            step, leap, left = entered[word * in_order], FAR, FAR
            for n in range(edges[word] + 1, edges[word + 1]):
                before = total[n]
                total[n] = cost[n] + min(before + np.float32(STAY), step, leap)
                leap = min(leap + unsaid[n], step + min(np.float32(SKIP), unsaid[n]))
                step, left = before, min(left + unsaid[n], total[n])
            after = (word + 1) * in_order
            waiting[after] = min(waiting[after], left)
    return float(waiting[-1])
