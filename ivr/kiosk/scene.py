"""What the screen shows. It is made from what the visitor hears and keys, and so tells no more."""

from dataclasses import dataclass
from enum import Enum, auto

from voiceline.ivr.dialogue import Dialogue, State
from voiceline.ivr.verification.enrolment import TAKES_BY_TELEPHONE


class Mood(Enum):
    IDLE = auto()
    KEYING = auto()
    PROMPTING = auto()
    LISTENING = auto()
    WAITING = auto()
    GOOD = auto()
    BAD = auto()
    NEUTRAL = auto()


@dataclass(frozen=True)
class Scene:
    mood: Mood
    heading: str
    caption: str = ""
    hint: str = ""
    digits: str = ""
    steps: tuple[str, ...] = ()
    step: int = 0

    @property
    def is_ending(self) -> bool:
        return self.mood in (Mood.GOOD, Mood.BAD, Mood.NEUTRAL)


MASK = "•"
STARTING = Scene(Mood.WAITING, "Starting")
IDLE = Scene(Mood.IDLE, "Welcome", "Key your I.D., then Enter.", "To enrol, press *")
OUT_OF_ORDER = Scene(Mood.NEUTRAL, "Out of order", "Please try again later.")

_STEPS = {
    "verify": ("I.D.", "Voice", "Result"),
    "enrol": ("I.D.", "Code", "Consent", "Voice", "Result"),
}
_KEYING = "Enter ends it     * clears it"
_STATES = {
    State.ID: ("I.D.", Mood.KEYING, "Your I.D.", _KEYING),
    State.NEW_ID: ("I.D.", Mood.KEYING, "Your I.D.", _KEYING),
    State.CODE: ("Code", Mood.KEYING, "Your enrolment code", _KEYING),
    State.ADMITTING: ("Code", Mood.WAITING, "One moment", ""),
    State.CONSENT: ("Consent", Mood.IDLE, "Do you agree?", "1 to agree     2 to stop"),
    State.PHRASE: ("Voice", Mood.PROMPTING, "Wait for the tone", ""),
    State.TRAINING: ("Voice", Mood.PROMPTING, "Wait for the tone", "Take {take} of {takes}"),
    State.JUDGING: ("Voice", Mood.WAITING, "One moment", ""),
    State.REVIEWING: ("Voice", Mood.WAITING, "One moment", "Take {take} of {takes}"),
}
_ENDINGS = {  # by the first of these prompts that is said
    "accepted": (Mood.GOOD, "Verified"),
    "enrolled": (Mood.GOOD, "Enrolled"),
    "fault": (Mood.NEUTRAL, "Out of order"),
    "not_enrolled": (Mood.BAD, "Not enrolled"),
    "wrong_code": (Mood.BAD, "Not enrolled"),
    "rejected": (Mood.BAD, "Not verified"),
    "try_later": (Mood.BAD, "Not verified"),
    "goodbye": (Mood.NEUTRAL, "Goodbye"),
}


def scene_of(dialogue: Dialogue, caption: str, takes_kept: int) -> Scene:
    steps = _STEPS[dialogue.kind]
    if dialogue.state is State.DONE:
        for prompt, (mood, heading) in _ENDINGS.items():
            if prompt in dialogue.step.say:
                return Scene(mood, heading, caption, steps=steps, step=len(steps) - 1)
        return IDLE
    step, mood, heading, hint = _STATES[dialogue.state]
    hint = hint.format(take=takes_kept + 1, takes=TAKES_BY_TELEPHONE)
    digits = MASK * len(dialogue.digits) if dialogue.state is State.CODE else dialogue.digits
    return Scene(mood, heading, caption, hint, digits, steps, steps.index(step))
