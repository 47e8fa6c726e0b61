"""What keeps adaptation from letting strangers in.

A mean of more takes holds less of their chance detail, so it is nearer to everyone. The squared gap
from a take to the mean of n others goes as 1 + 1/n, and the networks were fitted on enrolments
alone. So the gaps to an adapted template are widened to what they would be without its extra takes.
"""

import math
from typing import Annotated

import msgspec

MOST_TAKES = 8
"""What a template comes to be worth, since old takes fade and a caller's takes are alike."""

Learnt = Annotated[float, msgspec.Meta(ge=0, le=MOST_TAKES)]


def widening(takes: int, learnt: float) -> float:
    """For the log gaps, if a template counts as `takes` and has `learnt` from more.

    It is not for a cohort's templates, whose nearness counts against a claim.
    """
    return math.log((1 + 1 / takes) / (1 + 1 / min(takes + learnt, MOST_TAKES)))
