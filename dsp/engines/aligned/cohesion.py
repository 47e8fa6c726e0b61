"""Whether the takes of an enrolment are all by one person."""

import numpy as np
from numpy.typing import NDArray

_USUAL_WITHIN = 0.5  # the evidence between two takes by one person


def weakest_cut(evidence: NDArray[np.floating]) -> tuple[float, int]:
    """How well takes hold together, from the evidence for each pair; and the one to blame.

    The takes are split in two wherever the sides are least alike, judged against the likeness
    within the sides. So two people are found out even if each gives half of the takes. Nor
    can takes hold together by being equally unlike.
    """
    apart, cuts = ~np.eye(len(evidence), dtype=bool), []
    for nearest in np.argsort(-np.where(apart, evidence, np.inf)):
        for size in range(1, len(evidence) // 2 + 1):
            side = np.isin(range(len(evidence)), nearest[:size])
            across = side != side[:, None]
            within = evidence[apart & ~across] if len(evidence) > 2 else evidence[across]
            cuts.append((float(evidence[across].mean() - within.mean() / 4), int(nearest[0])))
    cohesion, odd = min(cuts)
    return min(cohesion, float(evidence[apart].mean()) - _USUAL_WITHIN / 4), odd
