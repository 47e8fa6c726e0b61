"""One caller's attempt to be verified or enrolled. Each step makes a new value of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

from voiceline.ivr.home import Home
from voiceline.ivr.ids import CODE_DIGITS
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.verification.evidence import Evidence
from voiceline.store.calls import Verdict
from voiceline.store.challenges import Challenge

if TYPE_CHECKING:
    from voiceline.dsp.audio import Samples

_PASSED = Reason.MATCH, Reason.ENROLLED, Reason.ENTRY_REFUSED, Reason.COMMAND_FAILED


class EnrolmentTake(NamedTuple):
    analysis: Any
    """Of the whole take, and then of the answer alone once all its fellows have been given."""

    fingerprint: bytes
    digits: str
    samples: Samples


@dataclass(frozen=True)
class Application:
    """What a caller with a good code has given so far towards an enrolment."""

    language: str | None = None
    """That of the call, which says what the phrase is."""

    code: str = field(default="", repr=False)
    phrases: tuple[EnrolmentTake, ...] = ()
    strings: tuple[EnrolmentTake, ...] = ()
    unsaid: tuple[str, ...] = ()
    """The strings of digits still to be said, with the next one first."""

    pin: str = field(default="", repr=False)


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    """What the log would say if the call ended now."""

    customer: str = field(default="", repr=False)
    """The ID that is claimed, which the verdict may leave out."""

    required: frozenset[Factor] = frozenset()
    """The factors that must be checked, so that a customer who lacks one is refused."""

    challenge: Challenge | None = field(default=None, repr=False)
    """The one that a claim made with files answers."""

    evidence: Evidence = field(default_factory=Evidence)
    application: Application = Application()
    began: datetime = field(default_factory=lambda: datetime.now(UTC))
    """By the audit log's clock, which a simulation does not replace."""

    awaits_command: bool = False
    """Whether an accept is final only once the kiosk's command has worked."""

    remembered: int = 0
    """How many of the evidence's takes have their fingerprints in the store."""

    counted: bool = False
    """Whether it has been counted as a failure, as every claim is until it is accepted."""

    locked: bool = False
    """Whether it began during a lock-out."""

    locked_out: bool = False
    """Whether its failure began one."""

    restricted: Reason | None = None
    """The restriction that it met. That holds to the end of the call, even past opening time."""

    settled: bool = False
    """Whether the log has its last word."""

    @classmethod
    def begin(cls, home: Home, line: str, call: str | None = None, **known: Any) -> Self:
        verdict = Verdict(call=call or str(uuid4()), line=line, at=home.now(), **known)
        return cls(verdict, verdict.customer or "")

    @property
    def failed(self) -> bool:
        """Whether it was counted as a failure, and did not pass after all."""
        return self.counted and self.verdict.reason not in _PASSED

    @property
    def outcome(self) -> Outcome:
        verdict = self.verdict
        factors = tuple(map(Factor, verdict.factors))
        reason = Reason(verdict.reason)
        return Outcome(verdict.decision, reason, verdict.score, verdict.threshold, factors=factors)

    def with_verdict(self, **changes: Any) -> Self:
        return replace(self, verdict=replace(self.verdict, **changes))

    def with_keyed_id(self, keyed: str) -> Self:
        """A number that could hold a secret is logged only once it proves to be an ID.

        A long one may hold an enrolment code, and keys that came late may be a PIN.
        """
        is_continued = self.customer and keyed.startswith(self.customer)
        logged = keyed if 0 < len(keyed) < CODE_DIGITS and not is_continued else None
        return replace(self.with_verdict(customer=logged), customer=keyed)

    def in_language(self, language: str) -> Self:
        return replace(self, application=replace(self.application, language=language))

    def with_outcome(self, outcome: Outcome) -> Self:
        return self.with_verdict(
            decision=outcome.decision,
            reason=outcome.reason.value,
            score=outcome.score,
            threshold=outcome.threshold,
            factors=tuple(factor.value for factor in outcome.factors),
        )
