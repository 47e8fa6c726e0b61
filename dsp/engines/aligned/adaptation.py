"""What keeps adaptation from letting strangers in.

A mean of more takes holds less of their chance detail, so it is nearer to everyone. The squared gap
from a take to the mean of n others goes as 1 + 1/n, and the networks were fitted on enrolments
alone. So the gaps to an adapted template are widened to what they would be without its extra takes.
"""

import math
from typing import Annotated

import msgspec

from voiceline.dsp.engines.aligned.cepstra import GROUPS
from voiceline.dsp.speech.frames import Frames

MOST_TAKES = 8
"""What a template comes to be worth, since old takes fade and a caller's takes are alike."""

Learnt = Annotated[float, msgspec.Meta(ge=0, le=MOST_TAKES)]

_GAPS = slice(0, 2 * GROUPS, 2)  # a slot of the phrase or the digits begins with `gaps_and_sizes`


def widened(measures: Frames, takes: int, learnt: float) -> Frames:
    """For a template that is scored as a mean of `takes`, and has `learnt` from more.

    It is not for a cohort's templates, whose nearness counts against a claim.
    """
    worth, measures = min(takes + learnt, MOST_TAKES), measures.copy()
    measures[:, _GAPS] += math.log((1 + 1 / takes) / (1 + 1 / worth))
    return measures
