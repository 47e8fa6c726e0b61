"""Where each cue leads from each state, and what is said on the way.

A cue that a state does not list is ignored, which is how stray keys are passed over. A row that
can come round again has a limit, after which it counts as `GIVE_UP`, so every dialogue ends.
"""

from enum import StrEnum, auto
from typing import NamedTuple


class State(StrEnum):
    ID = auto()
    PHRASE = auto()
    JUDGING = auto()
    NEW_ID = auto()
    CODE = auto()
    ADMITTING = auto()
    CONSENT = auto()
    TRAINING = auto()
    REVIEWING = auto()
    DONE = auto()


class Cue(StrEnum):
    # From the caller
    DIGIT = auto()
    ENTRY = auto()  # `#` or a pause, after digits
    CLEAR = auto()  # `*`, after digits
    STAR = auto()
    AGREE = auto()
    DECLINE = auto()
    NOTHING = auto()  # a time-out, or an answer that was not offered
    TAKE = auto()
    HANG_UP = auto()
    # From the verifier
    ACCEPT = auto()
    REJECT = auto()
    DEFER = auto()
    RETRY = auto()
    PROCEED = auto()
    ENROLLED = auto()
    FAULT = auto()
    # From a limit
    GIVE_UP = auto()


class Go(NamedTuple):
    to: State
    say: tuple[str, ...] = ()
    limit: int | None = None


ADVICE = "advice"
"""Stands for the prompt named after the verifier's reason."""

GREETING = ("welcome", "ask_id")
ASK_PHRASE = ("ask_phrase", "phrase")
NOT_ENROLLED = Go(State.DONE, ("not_enrolled", "goodbye"))


def _keypad(state: State, ask: str) -> dict[Cue, Go]:
    return {
        Cue.DIGIT: Go(state),
        Cue.CLEAR: Go(state, (ask,), limit=2),
        Cue.NOTHING: Go(state, ("nothing_keyed", ask), limit=2),
        Cue.GIVE_UP: Go(State.DONE, ("nothing_keyed", "goodbye")),
    }


TRANSITIONS: dict[State, dict[Cue, Go]] = {
    State.ID: {
        **_keypad(State.ID, "ask_id"),
        Cue.ENTRY: Go(State.PHRASE, ASK_PHRASE),
        Cue.STAR: Go(State.NEW_ID, ("ask_own_id",)),
    },
    State.PHRASE: {
        Cue.TAKE: Go(State.JUDGING),
        Cue.NOTHING: Go(State.PHRASE, ("silent", *ASK_PHRASE), limit=2),
        Cue.GIVE_UP: Go(State.DONE, ("silent", "goodbye")),
    },
    State.JUDGING: {
        Cue.ACCEPT: Go(State.DONE, ("accepted", "goodbye")),
        Cue.REJECT: Go(State.DONE, ("rejected", "goodbye")),
        Cue.DEFER: Go(State.PHRASE, ("once_more", *ASK_PHRASE), limit=1),
        Cue.RETRY: Go(State.PHRASE, (ADVICE, *ASK_PHRASE), limit=2),
        Cue.GIVE_UP: Go(State.DONE, (ADVICE, "try_later", "goodbye")),
    },
    State.NEW_ID: {
        **_keypad(State.NEW_ID, "ask_own_id"),
        Cue.ENTRY: Go(State.CODE, ("ask_code",)),
    },
    State.CODE: {
        **_keypad(State.CODE, "ask_code"),
        Cue.ENTRY: Go(State.ADMITTING),
    },
    State.ADMITTING: {
        Cue.PROCEED: Go(State.CONSENT, ("ask_consent",)),
        Cue.RETRY: Go(State.CODE, (ADVICE, "ask_code"), limit=2),
        Cue.GIVE_UP: Go(State.DONE, (ADVICE, "goodbye")),
    },
    State.CONSENT: {
        Cue.AGREE: Go(State.TRAINING, ("five_takes", *ASK_PHRASE)),
        Cue.DECLINE: NOT_ENROLLED,
        Cue.NOTHING: Go(State.CONSENT, ("nothing_keyed", "ask_consent"), limit=2),
        Cue.GIVE_UP: NOT_ENROLLED,
    },
    State.TRAINING: {
        Cue.TAKE: Go(State.REVIEWING),
        Cue.NOTHING: Go(State.TRAINING, ("silent", *ASK_PHRASE), limit=2),
        Cue.GIVE_UP: NOT_ENROLLED,
    },
    State.REVIEWING: {
        Cue.PROCEED: Go(State.TRAINING, ("once_more",), limit=4),
        Cue.RETRY: Go(State.TRAINING, (ADVICE, *ASK_PHRASE), limit=4),
        Cue.ENROLLED: Go(State.DONE, ("enrolled", "goodbye")),
        Cue.REJECT: NOT_ENROLLED,
        Cue.GIVE_UP: Go(State.DONE, (ADVICE, *NOT_ENROLLED.say)),
    },
    State.DONE: {},
}

FROM_ANY_STATE = {
    Cue.HANG_UP: Go(State.DONE),
    Cue.FAULT: Go(State.DONE, ("fault",)),
}
