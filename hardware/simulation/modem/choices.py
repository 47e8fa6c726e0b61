"""The ways in which an emulated call can differ. Imports nothing slow, for the command line."""

from enum import StrEnum, auto


class Maker(StrEnum):
    CONEXANT = auto()
    USR = auto()


class Keys(StrEnum):
    """How a press reaches the host."""

    BOTH = auto()
    EVENTS = auto()
    TONES = auto()


class Sign(StrEnum):
    """All that shows that the caller has hung up."""

    BUSY_EVENT = auto()
    DIAL_EVENT = auto()
    LOOP_BREAK = auto()
    REVERSAL = auto()
    SILENCE_EVENT = auto()
    BUSY_TONE = auto()
    DIAL_TONE = auto()
    SILENCE = auto()


class Fault(StrEnum):
    # A call should survive these.
    SPLIT = auto()  # bytes arrive in odd pieces
    CHATTER = auto()  # events that mean nothing to a call, and rings from call waiting
    NO_FLOW_CONTROL = auto()  # audio that overflows the buffer is lost
    OVERRUN = auto()  # a little recorded audio is lost
    STOP_RECORDING = auto()  # the modem ends a recording unasked
    # These end it.
    REFUSE = auto()  # ERROR to playing and recording
    STALL = auto()
    RESET = auto()
    UNPLUG = auto()
