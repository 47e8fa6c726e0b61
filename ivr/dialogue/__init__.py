"""The transaction as a state machine: events in, steps out, with no I/O and no clock."""

from voiceline.ivr.dialogue.machine import Dialogue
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
from voiceline.ivr.dialogue.table import State

__all__ = [
    "Admit",
    "AwaitKey",
    "Dialogue",
    "End",
    "Event",
    "Judge",
    "Left",
    "Pressed",
    "Question",
    "Record",
    "Spoke",
    "State",
    "Step",
    "TimedOut",
    "Train",
]
