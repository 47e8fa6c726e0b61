"""One caller's attempt to be verified or enrolled, as it stands between takes."""

from dataclasses import dataclass, field, replace
from typing import Any, Self
from uuid import uuid4

from voiceline.dsp.audio import Samples
from voiceline.ivr.home import Home
from voiceline.ivr.outcome import Outcome
from voiceline.store import calls
from voiceline.store.calls import Verdict
from voiceline.store.database import Transaction


@dataclass
class Attempt:
    verdict: Verdict
    """What the log would say if the call ended now."""

    takes: list[Samples] = field(default_factory=list)
    """The usable takes so far."""

    fingerprints: list[bytes] = field(default_factory=list)
    code: str = ""
    counted: bool = False
    """Whether it already stands as a failure against the ID."""

    settled: bool = False
    """Whether the log has its last word."""

    @classmethod
    def begin(cls, home: Home, line: str, call: str | None = None, **known: Any) -> Self:
        return cls(Verdict(call=call or str(uuid4()), line=line, at=home.now(), **known))

    @property
    def outcome(self) -> Outcome:
        verdict = self.verdict
        return Outcome(verdict.decision, verdict.reason, verdict.score, verdict.threshold)

    def revise(self, **changes: Any) -> None:
        self.verdict = replace(self.verdict, **changes)

    def log(self, tx: Transaction, home: Home, outcome: Outcome, *, last: bool) -> None:
        """Write the outcome to the log. The last one also goes to the webhook."""
        self.revise(**dict(list(vars(outcome).items())[:4]))
        serial = calls.save(tx, self.verdict)
        self.revise(serial=serial)
        self.settled = last
        if last and home.settings.webhook:
            calls.announce(tx, serial, home.now())
