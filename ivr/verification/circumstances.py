"""What a claim depends on besides the caller. Replay and the simulator supply their own."""

from datetime import datetime

from voiceline.dsp.takes.reuse import Heard
from voiceline.ivr.outcome import Reason
from voiceline.ivr.verification import lockout
from voiceline.ivr.verification.digits import draw_digits, draw_enrolment
from voiceline.ivr.verification.restrictions import restriction
from voiceline.store.customers import Standing
from voiceline.store.database import Store
from voiceline.store.fingerprints import Fingerprint


class Circumstances:
    requires_digits = True
    """Whether a call that asks for digits refuses a customer who never enrolled any."""

    def draw_digits(self) -> str:
        return draw_digits()

    def draw_enrolment(self) -> tuple[str, ...]:
        return draw_enrolment()

    def is_locked(self, standing: Standing, now: datetime) -> bool:
        return lockout.is_locked(standing.locked_until, now)

    def restriction(self, standing: Standing, now: datetime) -> Reason | None:
        return restriction(standing, now)

    def heard_before(
        self, store: Store, heard: Heard, stored: list[Fingerprint]
    ) -> list[Fingerprint]:
        """Which of the stored fingerprints this take is checked against."""
        return stored
