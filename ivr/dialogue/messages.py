"""What the dialogue is told, and what it asks for."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from voiceline.dsp.audio import Samples
from voiceline.hardware.routes import Route
from voiceline.ivr.outcome import Reason


class Cue(StrEnum):
    """An event as the table sees it."""

    # From the caller
    LANGUAGE = auto()  # a key that the menu offers
    DIGIT = auto()
    TOO_MANY_DIGITS = auto()
    ENTRY = auto()  # `#` or a pause, after digits
    SKIP = auto()  # `#`, with no digits
    CLEAR = auto()  # `*`, after digits
    STAR = auto()
    AGREE = auto()
    DECLINE = auto()
    NOTHING = auto()  # a time-out, or an answer that was not offered
    TAKE = auto()
    DOUBTFUL_TAKE = auto()  # one that the listener has advice on
    KEYED_INSTEAD = auto()
    HELP = auto()  # 0 alone
    HANG_UP = auto()
    # From the verifier. None of them says why a caller is not accepted, so no prompt can.
    ACCEPT = auto()
    PROCEED = auto()
    ANOTHER = auto()  # an enrolment needs more of the same
    RETRY = auto()
    ENROLLED = auto()
    FAILED = auto()  # all was well, but the last step could not be taken
    FAULT = auto()
    EXEMPT = auto()  # the one exception, since no voice may be asked of this customer


class Question(StrEnum):
    """What the verifier can be asked to do."""

    JUDGE_PHRASE = auto()
    JUDGE_DIGITS = auto()
    JUDGE_PIN = auto()
    CHECK_CODE = auto()
    KEEP_PHRASE = auto()
    KEEP_DIGITS = auto()
    CHOOSE_PIN = auto()
    CONFIRM_PIN = auto()


@dataclass(frozen=True)
class Pressed:
    key: str


@dataclass(frozen=True, eq=False)
class Spoke:
    samples: Samples
    advice: Reason | None = None
    """What seemed wrong by the sound alone, before any judging."""


@dataclass(frozen=True)
class KeyedInstead:
    """The caller keyed the digits that they were asked to say."""

    advice = Reason.KEYED


@dataclass(frozen=True)
class TimedOut:
    pass


@dataclass(frozen=True)
class Left:
    reason: Reason = Reason.HUNG_UP


@dataclass(frozen=True)
class Reply:
    """The verifier's answer to an `Ask`, or the line's to a `SendOn`."""

    cue: Cue
    advice: Reason | None = None
    """With `Cue.RETRY`, what the caller should put right; with `Cue.FAILED`, any cause to log."""

    digits: str = ""
    """In an enrolment, the digits to ask for next."""


Event = Pressed | Spoke | KeyedInstead | TimedOut | Left | Reply


@dataclass(frozen=True)
class AwaitKey:
    seconds: float
    """Counted from the end of the prompt."""


@dataclass(frozen=True)
class Record:
    """Record a take. The two tones are cues for the caller, who need not wait for them."""

    digits: str = ""
    """Those that are asked for; none for the phrase."""

    after_unfinished_id: bool = False
    """Whether only a pause ended the ID, so that keys which come now belong to it."""

    is_patient: bool = False
    """At a second try, since the first may have failed by being cut short."""


@dataclass(frozen=True, eq=False)
class Ask:
    """A question for the verifier about what the caller has just keyed or said."""

    question: Question
    keyed: str = field(repr=False)
    samples: Samples
    digits: str
    """The digits that the caller was asked to say."""

    last: bool
    """Whether this completes the caller's last try."""


@dataclass(frozen=True)
class SendOn:
    """Log the verdict, finish the prompt, and transfer the caller."""

    route: Route
    reason: Reason


@dataclass(frozen=True)
class End:
    reason: Reason


Request = AwaitKey | Record | Ask | SendOn | End


@dataclass(frozen=True)
class Step:
    say: tuple[str, ...]
    """The names of prompts."""

    then: Request
