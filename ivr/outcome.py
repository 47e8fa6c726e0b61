"""How a claim or an enrolment stands, and why."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal, Self

Decision = Literal["accept", "defer", "reject", "retry", "incomplete", "enrolled"]


class Factor(StrEnum):
    """What a caller may be asked for, in the order of asking."""

    PHRASE = auto()
    DIGITS = auto()
    PIN = auto()


class Reason(StrEnum):
    """Every reason that a verdict can give, each with its `meaning` for an operator."""

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        reason = str.__new__(cls, value)
        reason._value_, reason.meaning = value, meaning
        return reason

    # Of the caller
    MATCH = "match", "The voice matched"
    MISMATCH = "mismatch", "The voice did not match"
    DOUBTFUL = "doubtful", "Too close to call on one try"
    REUSED = "reused", "A recording heard before"
    WRONG_DIGITS = "wrong_digits", "Not the digits that were asked for"
    WRONG_PIN = "wrong_pin", "Wrong PIN"
    DIGITS_REQUIRED = "digits_required", "No digits were given"
    PIN_REQUIRED = "pin_required", "No PIN was given"
    NO_CHALLENGE = "no_challenge", "No challenge was open"
    UNANSWERED = "unanswered", "A challenge was never answered"
    # Of the ID
    LOCKED = "locked", "The ID was locked out"
    SUSPENDED = "suspended", "The customer was suspended"
    HELD = "held", "The ID was held, because a list had changed its name"
    ENDED = "ended", "The customer's end date had passed"
    OUTSIDE_HOURS = "outside_hours", "Outside the customer's hours"
    EXEMPT = "exempt", "The customer declined consent, or cannot use their voice"
    UNKNOWN_CUSTOMER = "unknown_customer", "No customer has that ID"
    NOT_ENROLLED = "not_enrolled", "Not enrolled"
    ENROLMENT_INCOMPLETE = "enrolment_incomplete", "Enrolment was never finished"
    EXPIRED = "expired", "The voiceprint had expired"
    NO_DIGITS = "no_digits", "The customer has not enrolled digits"
    NO_PIN = "no_pin", "The customer has not chosen a PIN"
    # Of an enrolment
    ENROLLED = "enrolled", "A voiceprint was made"
    WRONG_CODE = "wrong_code", "Wrong enrolment code"
    NO_CONSENT = "no_consent", "Consent was refused"
    ODD_TAKE = "odd_take", "The takes did not agree"
    WEAK_PIN = "weak_pin", "The PIN was too easy to guess"
    PINS_DIFFER = "pins_differ", "The PIN was not keyed the same twice"
    # Of a take
    SILENT = "silent", "Nobody spoke"
    SHORT = "short", "Too short"
    LONG = "long", "Too long"
    QUIET = "quiet", "Too quiet"
    CLIPPED = "clipped", "Too loud"
    NOISY = "noisy", "Too noisy"
    CUT_OFF = "cut_off", "Cut off"
    NOT_SPEECH = "not_speech", "Not speech"
    TOO_FEW = "too_few", "Fewer than five digits were heard"
    OTHERS_TALKING = "others_talking", "Someone else was talking"
    KEYED = "keyed", "The digits were keyed, not said"
    # Of the call
    IN_PROGRESS = "in_progress", "The call is still going on"
    REPEATED_ID = "repeated_id", "The PBX gave this call's ID to another call too"
    HUNG_UP = "hung_up", "The caller hung up"
    ASKED_FOR_HELP = "asked_for_help", "The caller pressed 0 for help"
    GAVE_UP = "gave_up", "Nothing usable was keyed"
    TOO_LONG = "too_long", "The call went on too long"
    STALLED = "stalled", "The line went dead"
    LINE_LOST = "line_lost", "The modem or sound card failed"
    GARBLED = "garbled", "The line was garbled"
    SIGNED_OUT = "signed_out", "The browser's sign-in ended"
    # Of the service
    BUSY = "busy", "The service was full"
    SHUT_DOWN = "shut_down", "The service stopped"
    COMMAND_FAILED = "command_failed", "Verified, but the kiosk's command failed"
    ENTRY_REFUSED = "entry_refused", "Verified, but the kiosk's command refused entry"
    FAULT = "fault", "A fault in the service"


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    reason: Reason
    score: float | None = None
    threshold: float | None = None
    adapt: bool = False
    """Whether the claim is sure enough for the templates to learn from it."""

    factors: tuple[Factor, ...] = ()
    """Those that were checked."""

    def __bool__(self) -> bool:
        return self.decision == "accept"
