"""What was found of each take, and how that is put into words."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from voiceline.dsp.engines.account import Account
from voiceline.dsp.engines.base import Thresholds
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.verification.evidence import JudgedTake


class Cause(StrEnum):
    WRONG_VOICE = auto()
    WRONG_WORDS = auto()
    PART_OF_PHRASE = auto()
    VOICE_OR_WORDS = auto()
    VOICE_IN_DIGITS = auto()


_CAUSES = {
    Cause.WRONG_VOICE: "The words seem right, but the voice is not close enough to the customer's.",
    Cause.WRONG_WORDS: (
        "The words do not seem to be the phrase, though a very different voice can seem so too."
    ),
    Cause.PART_OF_PHRASE: "The voice is like the customer's, but a part of the phrase is missing.",
    Cause.VOICE_OR_WORDS: "It is not close enough to the template, in its voice or in its words.",
    Cause.VOICE_IN_DIGITS: "The phrase passes, but the voice in the digits is not close enough.",
}
_BY_WORDS = {
    "right": Cause.WRONG_VOICE,
    "other": Cause.WRONG_WORDS,
    "part": Cause.PART_OF_PHRASE,
    None: Cause.VOICE_OR_WORDS,
}
_DECISIONS = {
    "accept": "Accepted",
    "defer": "Too close to call on one try",
    "reject": "Rejected",
    "retry": "Not judged",
}


class TakeFinding(NamedTuple):
    take: JudgedTake

    gates: Thresholds
    """For this take alone."""

    account: Account | None
    """Of a take of the phrase that could be scored."""

    @property
    def score(self) -> float | None:
        said = None if self.take.flaw else self.take.comparison
        return said.match.score if said else None

    @property
    def passes(self) -> bool:
        return self.score is not None and self.score >= self.gates.accept

    @property
    def right_digits(self) -> bool | None:
        said = self.take.comparison
        return bool(said.match.words > 0) if said and self.take.digits else None

    def as_json(self) -> dict[str, object]:
        terms = self.account.terms if self.account else {}
        return {
            "factor": self.take.factor,
            "flaw": self.take.flaw,
            "reused": bool(self.take.reused),
            "score": self.score,
            "threshold": self.gates.accept,
            "terms": {name: float(term) for name, term in terms.items()},
            "words": self.account.words if self.account else None,
            "digits": self.take.digits or None,
            "right_digits": self.right_digits,
        }


def cause_of(outcome: Outcome, takes: Sequence[TakeFinding]) -> Cause | None:
    if outcome.reason not in (Reason.MISMATCH, Reason.DOUBTFUL):
        return None
    if cause := _of_phrase(takes):
        return cause
    return Cause.VOICE_IN_DIGITS if Factor.DIGITS in outcome.factors else Cause.VOICE_OR_WORDS


def sentence_of(outcome: Outcome, takes: Sequence[TakeFinding]) -> str:
    decision = _DECISIONS.get(outcome.decision, "Incomplete")
    if cause := cause_of(outcome, takes):
        return f"{decision}. {_CAUSES[cause]}"
    sentence = f"{decision}. {outcome.reason.meaning}."
    if outcome.decision == "accept" or not any(take.account for take in takes):
        return sentence
    cause = _of_phrase(takes)
    return f"{sentence} {_CAUSES[cause] if cause else 'The phrase alone would have passed.'}"


def _of_phrase(takes: Sequence[TakeFinding]) -> Cause | None:
    """What was wrong with the latest take of the phrase that fell short, if any did."""
    phrases = (t for t in reversed(takes) if t.take.factor is Factor.PHRASE and not t.take.flaw)
    if short := next((take for take in phrases if not take.passes), None):
        return _BY_WORDS[short.account.words if short.account else None]
    return None
