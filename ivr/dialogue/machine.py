"""Reads each event as a cue, and follows the table."""

from collections import Counter
from typing import Literal

from voiceline.ivr.dialogue.messages import (
    Admit,
    AwaitKey,
    End,
    Event,
    Judge,
    Left,
    Pressed,
    Question,
    Record,
    Spoke,
    Step,
    TimedOut,
    Train,
)
from voiceline.ivr.dialogue.table import ADVICE, FROM_ANY_STATE, GREETING, TRANSITIONS, Cue, State
from voiceline.ivr.ids import MAX_DIGITS
from voiceline.ivr.outcome import ADMITTED, KEPT, Outcome
from voiceline.prompts.texts import TEXTS

FIRST_KEY_WAIT = 8.0
NEXT_KEY_WAIT = 3.0

_KEYPAD = State.ID, State.NEW_ID, State.CODE
_WAITING = State.JUDGING, State.ADMITTING, State.REVIEWING
_DECISIONS = {
    "accept": Cue.ACCEPT,
    "reject": Cue.REJECT,
    "defer": Cue.DEFER,
    "retry": Cue.RETRY,
    "enrolled": Cue.ENROLLED,
}


class Dialogue:
    def __init__(self) -> None:
        self.state = State.ID
        self.step = Step(GREETING, AwaitKey(FIRST_KEY_WAIT))
        self.kind: Literal["verify", "enrol"] = "verify"
        self.customer = ""
        self.digits = ""
        self._followed: Counter[tuple[State, Cue]] = Counter()

    def handle(self, event: Event) -> bool:
        """Move on to the next `step`, and say so; or ignore an event that means nothing here."""
        rows = FROM_ANY_STATE | TRANSITIONS[self.state]
        cue = self._read(event)
        if self.state is State.DONE or cue not in rows:
            return False
        self._followed[self.state, cue] += 1
        limit = rows[cue].limit
        if limit is not None and self._followed[self.state, cue] > limit:
            cue = Cue.GIVE_UP

        if cue is Cue.STAR:
            self.kind = "enrol"
        if cue is Cue.ENTRY and self.state is not State.CODE:
            self.customer = self.digits
        entered = self.digits
        self.digits = entered + event.key if cue is Cue.DIGIT and isinstance(event, Pressed) else ""
        self.state, say, _ = rows[cue]
        reason = event.reason if isinstance(event, Outcome) else ""
        advice = reason if reason in TEXTS else "rejected"
        say = tuple(advice if name == ADVICE else name for name in say)
        self.step = Step(say, self._request(event, cue, entered))
        return True

    def _read(self, event: Event) -> Cue | None:
        match event:
            case Left():
                return Cue.HANG_UP
            case Spoke():
                return Cue.TAKE
            case Pressed(key):
                return self._read_key(key)
            case TimedOut() if self.state in _WAITING:
                return Cue.FAULT
            case TimedOut():
                return Cue.ENTRY if self.digits else Cue.NOTHING
        cue = Cue.PROCEED if event in (ADMITTED, KEPT) else _DECISIONS.get(event.decision)
        # An answer that makes no sense here is the service's fault, and never the caller's luck.
        return cue if cue in TRANSITIONS[self.state] else Cue.FAULT

    def _read_key(self, key: str) -> Cue | None:
        if self.state is State.CONSENT and key in "0123456789*":
            return {"1": Cue.AGREE, "2": Cue.DECLINE}.get(key, Cue.NOTHING)
        if self.state not in _KEYPAD:
            return None
        if key.isdigit():
            return Cue.DIGIT if len(self.digits) < MAX_DIGITS else Cue.GIVE_UP
        if self.digits:
            return {"#": Cue.ENTRY, "*": Cue.CLEAR}.get(key)
        return Cue.STAR if key == "*" else None

    def _request(self, event: Event, cue: Cue, entered: str) -> AwaitKey | Record | Question | End:
        match self.state, event:
            case State.PHRASE | State.TRAINING, _:
                return Record()
            case State.JUDGING, Spoke(samples):
                return Judge(self.customer, samples)
            case State.REVIEWING, Spoke(samples):
                return Train(self.customer, samples)
            case State.ADMITTING, _:
                return Admit(self.customer, entered)
            case State.DONE, Left(reason):
                return End(reason)
            case State.DONE, _:
                return End({Cue.GIVE_UP: "gave_up", Cue.DECLINE: "no_consent"}.get(cue, cue))
        return AwaitKey(NEXT_KEY_WAIT if self.digits else FIRST_KEY_WAIT)
