"""What the dialogue is told, and what it asks for."""

from dataclasses import dataclass

from voiceline.dsp.audio import Samples
from voiceline.ivr.outcome import Outcome


@dataclass(frozen=True)
class Pressed:
    key: str


@dataclass(frozen=True, eq=False)
class Spoke:
    samples: Samples


@dataclass(frozen=True)
class TimedOut:
    pass


@dataclass(frozen=True)
class Left:
    reason: str = "hung_up"


Event = Pressed | Spoke | TimedOut | Left | Outcome


@dataclass(frozen=True)
class AwaitKey:
    seconds: float
    """Counted from the end of the prompt."""


@dataclass(frozen=True)
class Record:
    """Record a take between the two tones."""


@dataclass(frozen=True, eq=False)
class Judge:
    customer: str
    samples: Samples


@dataclass(frozen=True)
class Admit:
    customer: str
    code: str


@dataclass(frozen=True, eq=False)
class Train:
    customer: str
    samples: Samples


@dataclass(frozen=True)
class End:
    reason: str


Question = Judge | Admit | Train
"""For the verifier, which answers with an `Outcome`."""


@dataclass(frozen=True)
class Step:
    say: tuple[str, ...]
    """The names of prompts."""

    then: AwaitKey | Record | Question | End
