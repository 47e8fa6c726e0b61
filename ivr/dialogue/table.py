"""Every state of a call: what it waits for, what screens call it, and where each cue leads.

A cue that a state does not list is ignored, which is how stray keys are passed over. An arrow that
can come round again has a limit, so every dialogue ends.
"""

from enum import Enum, StrEnum, auto
from functools import cache
from typing import NamedTuple

from voiceline.hardware.routes import Route
from voiceline.ivr.dialogue.messages import Cue, Question
from voiceline.ivr.outcome import Reason
from voiceline.prompts.texts import ENGLISH

TRIES = 2
"""Everyone who is not accepted gets this many tries, whatever the reason."""

ENROLMENT_TAKES, ENROLMENT_STRINGS = 5, 6

SLIPS = 10
"""Allowed at each step of an enrolment, where giving up would throw away all that came before."""


class State(StrEnum):
    LANGUAGE = auto()
    ID = auto()
    PHRASE = auto()
    JUDGING_PHRASE = auto()
    DIGITS = auto()
    JUDGING_DIGITS = auto()
    PIN = auto()
    JUDGING_PIN = auto()
    NEW_ID = auto()
    CODE = auto()
    CHECKING_CODE = auto()
    CONSENT = auto()
    NEW_PHRASE = auto()
    CHECKING_PHRASE = auto()
    NEW_DIGITS = auto()
    CHECKING_DIGITS = auto()
    NEW_PIN = auto()
    CHECKING_PIN = auto()
    PIN_AGAIN = auto()
    COMPARING_PINS = auto()
    TRANSFERRING = auto()
    DONE = auto()


class Input(Enum):
    """What a state may wait for from the caller or the line."""

    LANGUAGE = auto()
    ID = auto()
    SECRET = auto()  # a number that no screen, log or recording may show
    CHOICE = auto()
    TAKE = auto()
    TRANSFER = auto()


class Plan(NamedTuple):
    """What differs between services and lines. On one line, every caller gets the same."""

    challenge: bool = True
    pin: bool = False
    """Whether a claim is asked for a PIN, unless it has been accepted without one."""

    new_pin: bool = False
    """Whether an enrolment chooses one."""

    name_phrase: bool = True
    """False while customers have different phrases."""

    routes: frozenset[Route] = frozenset()
    """The routes by which the line can transfer a caller."""

    languages: tuple[str, ...] = (ENGLISH,)
    """With more than one, a menu comes before the ID."""


class Go(NamedTuple):
    to: State
    say: tuple[str, ...] = ()
    limit: int = 0
    otherwise: "Go | None" = None
    """The arrow to take once this one has been followed `limit` times."""

    reason: Reason = Reason.GAVE_UP
    """Why the call ends, if it does."""

    route: Route | None = None
    """Where the caller is then sent, if the line has that route."""

    second_try: bool = False
    """Whether it begins the second try of a claim."""


class Row(NamedTuple):
    waits_for: Input | Question | None
    stage: str
    """Its place in the progress bar of a caller's screen, as a name in each language's texts."""

    heading: str
    """For the caller's screen, named in the same way."""

    activity: str
    """For the operator's screen, in English."""

    arrows: dict[Cue, Go]
    takes: int = 0
    """How many takes the caller will give at this stage, if more than one."""


Table = dict[State, Row]

ADVICE = "<advice>"
"""Stands for the prompt named after the verifier's advice."""

DIGITS = "<digits>"
"""Stands for the prompts of digits, which are drawn afresh each time."""

ASK_PHRASE = ("ask_phrase", "phrase")
ASK_DIGITS = ("ask_digits", DIGITS)


@cache
def table_for(plan: Plan) -> Table:
    rows = _menu(plan) | _claim(plan) | _enrolment(plan)
    table = {state: _completed(row, plan) for state, row in rows.items()}
    if plan.routes:
        arrows = {
            Cue.PROCEED: Go(State.DONE),
            Cue.FAILED: Go(State.DONE, ("transfer_failed", "goodbye")),
            Cue.HANG_UP: Go(State.DONE),
        }
        row = Row(Input.TRANSFER, "stage_result", "hold", "Being transferred", arrows)
        table[State.TRANSFERRING] = row
    return table | {State.DONE: Row(None, "stage_result", "goodbye", "Ending", {})}


def opening(plan: Plan) -> Go:
    """How a call begins."""
    if len(plan.languages) == 1:
        return Go(State.ID, _greeting(plan))
    offers = (
        f"{language}/{name}"
        for key, language in enumerate(plan.languages, 1)
        for name in ("offer_language", f"digit_{key}")
    )
    return Go(State.LANGUAGE, tuple(offers))


def _greeting(plan: Plan) -> tuple[str, ...]:
    return "welcome", "ask_id", *(("offer_help",) if Route.HELP in plan.routes else ())


def _completed(row: Row, plan: Plan) -> Row:
    """Add the arrows that every state has, and turn endings into transfers where the line can."""
    arrows = row.arrows | {
        Cue.HANG_UP: Go(State.DONE),
        Cue.FAULT: _end("fault", "try_later", reason=Reason.FAULT),
    }
    if Route.HELP in plan.routes and isinstance(row.waits_for, Input):
        arrows[Cue.HELP] = _end(reason=Reason.ASKED_FOR_HELP)

    def routed(go: Go) -> Go:
        if go.route in plan.routes:
            say = (name for name in go.say if name not in ("try_later", "goodbye"))
            return go._replace(to=State.TRANSFERRING, say=(*say, "please_hold"))
        return go._replace(otherwise=go.otherwise and routed(go.otherwise))

    return row._replace(arrows={cue: routed(go) for cue, go in arrows.items()})


def _menu(plan: Plan) -> Table:
    """A caller who ignores the menu twice gets the first language."""
    if (menu := opening(plan)).to is not State.LANGUAGE:
        return {}
    chosen = Go(State.ID, _greeting(plan))
    arrows = {Cue.LANGUAGE: chosen, Cue.NOTHING: menu._replace(limit=1, otherwise=chosen)}
    row = Row(Input.LANGUAGE, "stage_language", "choose_language", "Choosing a language", arrows)
    return {State.LANGUAGE: row}


def _claim(plan: Plan) -> Table:
    ask_phrase = ASK_PHRASE if plan.name_phrase else ("ask_own_phrase",)
    rejected = _end("rejected", reason=Reason.MISMATCH)
    apology = () if Route.HELP in plan.routes else ("not_admitted",)
    exempt = _end(*apology, reason=Reason.EXEMPT)
    once_more = Go(State.PHRASE, ("once_more", *ask_phrase), TRIES - 1, rejected, second_try=True)
    after_digits = Go(State.PIN, ("ask_pin",)) if plan.pin else once_more
    after_phrase = Go(State.DIGITS, ASK_DIGITS) if plan.challenge else after_digits
    verdict = {
        Cue.ACCEPT: _end("accepted", reason=Reason.MATCH, route=Route.ACCEPTED),
        Cue.FAILED: _end("not_admitted", reason=Reason.COMMAND_FAILED),
    }

    def judging(question: Question, stage: str, again: Go, proceed: Go) -> Row:
        retry = Go(again.to, (ADVICE, *again.say), 2, _end(ADVICE, "try_later"))
        arrows = {Cue.RETRY: retry, Cue.PROCEED: proceed} | verdict
        return _waiting(question, stage, "Being judged", arrows)

    table = {
        State.ID: Row(
            Input.ID,
            "stage_id",
            "your_id",
            "Keying an ID",
            _keypad(State.ID, "ask_id", Go(State.PHRASE, ask_phrase))
            | {Cue.STAR: Go(State.NEW_ID, ("ask_own_id",))},
        ),
        State.PHRASE: _recording(
            "stage_phrase",
            "Saying the phrase",
            Go(State.PHRASE, ask_phrase),
            State.JUDGING_PHRASE,
            {Cue.DIGIT: Go(State.ID), Cue.ENTRY: Go(State.PHRASE, ask_phrase), Cue.EXEMPT: exempt},
        ),
        State.JUDGING_PHRASE: judging(
            Question.JUDGE_PHRASE, "stage_phrase", Go(State.PHRASE, ask_phrase), after_phrase
        ),
    }
    if plan.challenge:
        table[State.DIGITS] = _recording(
            "stage_digits", "Saying the digits", after_phrase, State.JUDGING_DIGITS
        )
        table[State.JUDGING_DIGITS] = judging(
            Question.JUDGE_DIGITS, "stage_digits", after_phrase, after_digits
        )
    if plan.pin:
        judge = Go(State.JUDGING_PIN)
        # A customer who has no PIN must be able to go on to their second try.
        again = Go(State.PIN, ("pin_or_none",), 1, judge)
        keypad = _keypad(State.PIN, "ask_pin", judge) | {Cue.SKIP: judge, Cue.NOTHING: again}
        table[State.PIN] = Row(Input.SECRET, "stage_pin", "your_pin", "Keying a PIN", keypad)
        table[State.JUDGING_PIN] = _waiting(
            Question.JUDGE_PIN, "stage_pin", "Being judged", {Cue.PROCEED: once_more} | verdict
        )
    return table


def _enrolment(plan: Plan) -> Table:
    declined = _end("not_enrolled", reason=Reason.NO_CONSENT)
    give_up = _end(ADVICE, "not_enrolled")
    finish = {
        Cue.ENROLLED: _end("enrolled", reason=Reason.ENROLLED, route=None),
        Cue.FAILED: _end("not_enrolled", reason=Reason.WRONG_CODE),
    }
    after_digits = {Cue.PROCEED: Go(State.NEW_PIN, ("ask_new_pin",))} if plan.new_pin else finish
    to_digits = {Cue.PROCEED: Go(State.NEW_DIGITS, ("six_strings", *ASK_DIGITS))}
    code, phrase = "Enrolling: keying a code", "Enrolling: saying the phrase"
    table = {
        State.NEW_ID: Row(
            Input.ID,
            "stage_id",
            "your_id",
            "Enrolling: keying an ID",
            _keypad(State.NEW_ID, "ask_own_id", Go(State.CODE, ("ask_code",))),
        ),
        State.CODE: Row(
            Input.SECRET,
            "stage_code",
            "your_code",
            code,
            _keypad(State.CODE, "ask_code", Go(State.CHECKING_CODE)),
        ),
        State.CHECKING_CODE: _waiting(
            Question.CHECK_CODE,
            "stage_code",
            code,
            {
                Cue.PROCEED: Go(State.CONSENT, ("ask_consent",)),
                Cue.RETRY: Go(State.CODE, (ADVICE, "ask_code"), 2, _end(ADVICE)),
            },
        ),
        State.CONSENT: Row(
            Input.CHOICE,
            "stage_consent",
            "do_you_agree",
            "Enrolling: asked to consent",
            {
                Cue.AGREE: Go(State.NEW_PHRASE, ("five_takes", *ASK_PHRASE)),
                Cue.DECLINE: declined,
                Cue.NOTHING: Go(
                    State.CONSENT, ("nothing_keyed", "ask_consent"), 2, _end("not_enrolled")
                ),
            },
        ),
        State.NEW_PHRASE: _recording(
            "stage_phrase", phrase, Go(State.NEW_PHRASE, ASK_PHRASE), State.CHECKING_PHRASE
        )._replace(takes=ENROLMENT_TAKES),
        State.CHECKING_PHRASE: _waiting(
            Question.KEEP_PHRASE,
            "stage_phrase",
            phrase,
            {
                Cue.ANOTHER: Go(State.NEW_PHRASE, ("once_more",), ENROLMENT_TAKES - 1, give_up),
                Cue.RETRY: Go(State.NEW_PHRASE, (ADVICE, *ASK_PHRASE), 4, give_up),
            }
            | (to_digits if plan.challenge else after_digits),
        ),
    }
    if plan.challenge:
        digits = "Enrolling: saying digits"
        table[State.NEW_DIGITS] = _recording(
            "stage_digits", digits, Go(State.NEW_DIGITS, ASK_DIGITS), State.CHECKING_DIGITS
        )._replace(takes=ENROLMENT_STRINGS)
        arrows = {
            Cue.ANOTHER: Go(State.NEW_DIGITS, (DIGITS,), ENROLMENT_STRINGS - 1, give_up),
            Cue.RETRY: Go(State.NEW_DIGITS, (ADVICE, *ASK_DIGITS), 4, give_up),
        }
        table[State.CHECKING_DIGITS] = _waiting(
            Question.KEEP_DIGITS, "stage_digits", digits, arrows | after_digits
        )
    if plan.new_pin:
        pin = "Enrolling: choosing a PIN"
        retry = {Cue.RETRY: Go(State.NEW_PIN, (ADVICE, "ask_new_pin"), SLIPS, give_up)}
        first = _keypad(State.NEW_PIN, "ask_new_pin", Go(State.CHECKING_PIN), SLIPS)
        second = _keypad(State.PIN_AGAIN, "ask_pin_again", Go(State.COMPARING_PINS), SLIPS)
        confirm = {Cue.PROCEED: Go(State.PIN_AGAIN, ("ask_pin_again",))}
        table |= {
            State.NEW_PIN: Row(Input.SECRET, "stage_pin", "choose_pin", pin, first),
            State.CHECKING_PIN: _waiting(Question.CHOOSE_PIN, "stage_pin", pin, retry | confirm),
            State.PIN_AGAIN: Row(Input.SECRET, "stage_pin", "pin_again", pin, second),
            State.COMPARING_PINS: _waiting(Question.CONFIRM_PIN, "stage_pin", pin, retry | finish),
        }
    return table


def _keypad(state: State, ask: str, entered: Go, slips: int = 2) -> dict[Cue, Go]:
    give_up = _end("nothing_keyed")
    return {
        Cue.DIGIT: Go(state),
        Cue.CLEAR: Go(state, (ask,), slips, give_up),
        Cue.NOTHING: Go(state, ("nothing_keyed", ask), 2, give_up),
        Cue.TOO_MANY_DIGITS: Go(state, ("nothing_keyed", ask), slips, give_up),
        Cue.ENTRY: entered,
    }


def _recording(
    stage: str, activity: str, again: Go, then: State, keys: dict[Cue, Go] | None = None
) -> Row:
    """Silence is a take too, so there is no time-out.

    The listener's doubt earns advice once. It may be wrong, so the next take is judged regardless.
    """
    advise = Go(again.to, (ADVICE, *again.say))
    arrows = {Cue.TAKE: Go(then), Cue.DOUBTFUL_TAKE: advise._replace(limit=1, otherwise=Go(then))}
    if DIGITS in again.say:
        arrows[Cue.KEYED_INSTEAD] = advise._replace(
            limit=3, otherwise=_end(ADVICE, "try_later", reason=Reason.KEYED)
        )
    return Row(Input.TAKE, stage, "wait_for_tone", activity, arrows | (keys or {}))


def _waiting(question: Question, stage: str, activity: str, arrows: dict[Cue, Go]) -> Row:
    return Row(question, stage, "one_moment", activity, arrows)


def _end(*say: str, reason: Reason = Reason.GAVE_UP, route: Route | None = Route.HELP) -> Go:
    return Go(State.DONE, (*say, "goodbye"), reason=reason, route=route)
