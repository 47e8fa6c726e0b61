"""Reads each event as a cue, and follows the table."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from voiceline.dsp.audio import silence
from voiceline.ivr.dialogue.messages import (
    Ask,
    AwaitKey,
    Cue,
    End,
    Event,
    KeyedInstead,
    Left,
    Pressed,
    Question,
    Record,
    Reply,
    Request,
    SendOn,
    Spoke,
    Step,
    TimedOut,
)
from voiceline.ivr.dialogue.table import (
    ADVICE,
    DIGITS,
    Go,
    Input,
    Plan,
    Row,
    State,
    opening,
    table_for,
)
from voiceline.ivr.ids import MAX_DIGITS

FIRST_KEY_WAIT = 8.0
NEXT_KEY_WAIT = 3.0
"""In the ID of a claim, which later keys can still continue."""

LAST_KEY_WAIT = 6.0
"""In any other number, which is final once the pause is over."""

MASK = "•"
HELP_KEY = "0"


class Dialogue:
    def __init__(self, plan: Plan, draw_digits: Callable[[], str]) -> None:
        self.table = table_for(plan)
        self._draw_digits = draw_digits
        first = opening(plan)
        self.state = first.to
        self.step = Step(first.say, AwaitKey(FIRST_KEY_WAIT))
        self.language = plan.languages[0]
        self.kind: Literal["verify", "enrol"] = "verify"
        self.customer = ""
        self.digits = ""
        """The digits that the caller is asked to say."""

        self._menu = {str(key): language for key, language in enumerate(plan.languages, 1)}
        self._take = 1
        self._keyed = ""
        self._is_id_unfinished = self._is_second_try = False
        self._followed: Counter[tuple[State, Cue]] = Counter()

    @property
    def row(self) -> Row:
        return self.table[self.state]

    @property
    def keyed(self) -> str:
        """The number that is being keyed, as a screen may show it."""
        return MASK * len(self._keyed) if self.row.waits_for is Input.SECRET else self._keyed

    @property
    def shown(self) -> str:
        """The digits for a caller's screen: those to say, or those being keyed."""
        return self.digits if self.row.waits_for is Input.TAKE else self.keyed

    @property
    def stages(self) -> tuple[str, ...]:
        """The stages of a claim or of an enrolment, whichever this call is."""
        states = list(self.table)
        first = states.index(State.NEW_ID)
        own = states[first:] if self.kind == "enrol" else [*states[:first], State.DONE]
        return tuple(dict.fromkeys(self.table[state].stage for state in own))

    def progress(self, words: Mapping[str, str]) -> str:
        """Which take this is, at a stage that has several, in the words of a caller's screen."""
        text = words["take_of"] if self.row.takes else ""
        return text.replace("{take}", str(self._take)).replace("{takes}", str(self.row.takes))

    def heeds(self, event: Event) -> bool:
        """Whether the event means anything in this state."""
        return self._read(event) is not None

    def handle(self, event: Event) -> None:
        """Move on to the next `step`, unless the event is one to ignore."""
        if (cue := self._read(event)) is None:
            return
        go = self._arrow(cue)
        self._followed[self.state, cue] += 1

        entered = self.customer if self._is_id_unfinished else self._keyed
        self._is_id_unfinished = self.state is State.ID and event == TimedOut() and bool(entered)
        self._keyed = entered + event.key if cue is Cue.DIGIT and isinstance(event, Pressed) else ""
        if cue is Cue.STAR:
            self.kind = "enrol"
        elif cue is Cue.LANGUAGE and isinstance(event, Pressed):
            self.language = self._menu[event.key]
        elif cue is Cue.ENTRY and self.row.waits_for is Input.ID:
            self.customer = entered
        elif isinstance(event, Reply):
            self.digits = (event.digits or self._draw_digits()) if DIGITS in go.say else ""
            self._take = 1 if cue is Cue.PROCEED else self._take + (cue is Cue.ANOTHER)
            if cue is Cue.ANOTHER:  # so that slips do not add up over an enrolment
                self._followed = Counter({k: n for k, n in self._followed.items() if k[1] is cue})
        self._is_second_try |= go.second_try
        self.state = go.to
        self.step = Step(tuple(self._prompts(go, event)), self._request(go, event, entered))

    def _arrow(self, cue: Cue) -> Go:
        go = self.row.arrows[cue]
        return go.otherwise if go.otherwise and self._followed[self.state, cue] >= go.limit else go

    def _read(self, event: Event) -> Cue | None:
        arrows = self.row.arrows
        match event:
            case Left():
                cue: Cue | None = Cue.HANG_UP
            case Reply():
                # An unexpected reply ends the call as a fault, so it can never let a caller in.
                cue = event.cue if event.cue in arrows else Cue.FAULT
            case Spoke(advice=advice):
                cue = Cue.DOUBTFUL_TAKE if advice else Cue.TAKE
            case KeyedInstead():
                cue = Cue.KEYED_INSTEAD
            case TimedOut():
                cue = Cue.ENTRY if self._keyed else Cue.NOTHING
            case Pressed(key):
                cue = self._read_key(key)
        # Where a number is being keyed, 0 may be its first digit, so it has to stand alone.
        zero = event == Pressed(HELP_KEY) and not (cue is Cue.DIGIT and cue in arrows)
        if Cue.HELP in arrows and (zero or (cue is Cue.ENTRY and self._keyed == HELP_KEY)):
            return Cue.HELP
        return cue if cue in arrows else None

    def _read_key(self, key: str) -> Cue | None:
        if self.row.waits_for is Input.LANGUAGE:
            return Cue.LANGUAGE if key in self._menu else None
        if self.row.waits_for is Input.CHOICE and key in "0123456789*":
            return {"1": Cue.AGREE, "2": Cue.DECLINE}.get(key, Cue.NOTHING)
        if self.row.waits_for is Input.TAKE:
            late = {"#": Cue.ENTRY} | dict.fromkeys("0123456789", Cue.DIGIT)
            has_room = self._is_id_unfinished and len(self.customer) < MAX_DIGITS
            return late.get(key) if has_room else None
        if key.isdigit():
            return Cue.DIGIT if len(self._keyed) < MAX_DIGITS else Cue.TOO_MANY_DIGITS
        if self._keyed:
            return {"#": Cue.ENTRY, "*": Cue.CLEAR}.get(key)
        return {"#": Cue.SKIP, "*": Cue.STAR}.get(key)

    def _prompts(self, go: Go, event: Event) -> Iterator[str]:
        for name in go.say:
            if name == DIGITS:
                yield from (f"digit_{digit}" for digit in self.digits)
            elif name != ADVICE:
                yield name
            elif isinstance(event, Reply | Spoke | KeyedInstead) and event.advice:
                yield event.advice.value

    def _request(self, go: Go, event: Event, entered: str) -> Request:
        match self.row.waits_for:
            case None if isinstance(earlier := self.step.then, SendOn):
                return End(earlier.reason)
            case None if isinstance(event, Left):
                return End(event.reason)
            case None:
                failed = isinstance(event, Reply) and event.cue is Cue.FAILED and event.advice
                return End(failed or go.reason)
            case Input.TRANSFER if go.route:
                return SendOn(go.route, go.reason)
            case Question() as question:
                samples = event.samples if isinstance(event, Spoke) else silence(0)
                onward = self._arrow(Cue.PROCEED).to if Cue.PROCEED in self.row.arrows else None
                last = onward in (State.DONE, State.TRANSFERRING)
                return Ask(question, entered, samples, self.digits, last)
            case Input.TAKE:
                return Record(self.digits, self._is_id_unfinished, self._is_second_try)
        if not self._keyed:
            return AwaitKey(FIRST_KEY_WAIT)
        return AwaitKey(NEXT_KEY_WAIT if self.state is State.ID else LAST_KEY_WAIT)
