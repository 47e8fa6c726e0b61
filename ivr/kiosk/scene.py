"""What the screen shows. It is made from what the visitor hears and keys, and so tells no more."""

from dataclasses import dataclass
from enum import Enum, auto

from voiceline.ivr.dialogue.machine import Dialogue
from voiceline.ivr.dialogue.table import Input, State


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
    """Those being keyed, or those to say."""

    steps: tuple[str, ...] = ()
    step: int = 0

    @property
    def is_ending(self) -> bool:
        return self.mood in (Mood.GOOD, Mood.BAD, Mood.NEUTRAL)


STARTING = Scene(Mood.WAITING, "Starting")
IDLE = Scene(Mood.IDLE, "Welcome", "Key your I.D., then Enter.", "To enrol, press *")
OUT_OF_ORDER = Scene(Mood.NEUTRAL, "Out of order", "Please try again later.")

_ENDINGS = {  # by the first of these prompts that is said
    "accepted": (Mood.GOOD, "Verified"),
    "enrolled": (Mood.GOOD, "Enrolled"),
    "fault": (Mood.NEUTRAL, "Out of order"),
    "not_admitted": (Mood.BAD, "Could not let you in"),
    "not_enrolled": (Mood.BAD, "Not enrolled"),
    "wrong_code": (Mood.BAD, "Not enrolled"),
    "rejected": (Mood.BAD, "Not verified"),
    "try_later": (Mood.BAD, "Not verified"),
    "goodbye": (Mood.NEUTRAL, "Goodbye"),
}


def scene_of(dialogue: Dialogue, caption: str) -> Scene:
    row, steps = dialogue.row, dialogue.stages
    step = steps.index(row.stage)
    if dialogue.state is State.DONE:
        for prompt, (mood, heading) in _ENDINGS.items():
            if prompt in dialogue.step.say:
                return Scene(mood, heading, caption, steps=steps, step=step)
        return IDLE
    match row.waits_for:
        case Input.ID | Input.SECRET:
            mood, hint = Mood.KEYING, "Enter ends it     * clears it"
        case Input.CHOICE:
            mood, hint = Mood.IDLE, "1 to agree     2 to stop"
        case Input.TAKE:
            mood, hint = Mood.PROMPTING, dialogue.progress.capitalize()
        case _:
            mood, hint = Mood.WAITING, ""
    return Scene(mood, row.heading, caption, hint, dialogue.shown, steps, step)
