"""The verifier's answer to one take or one code."""

from dataclasses import dataclass
from typing import Literal

Decision = Literal["accept", "defer", "reject", "retry", "incomplete", "enrolled"]


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    reason: str
    score: float | None = None
    threshold: float | None = None
    adapt: bool = False
    """Whether the claim is sure enough for the templates to learn from it."""

    @property
    def is_final(self) -> bool:
        return self.decision in ("accept", "reject", "enrolled")


FAULT = Outcome("incomplete", "fault")
ADMITTED = Outcome("incomplete", "admitted")
"""An enrolment code was right."""

KEPT = Outcome("incomplete", "kept")
"""A take of an enrolment was good, and more are needed."""
