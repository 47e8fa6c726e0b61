from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.draw_dialogue import diagram
from voiceline.dsp.audio import silence
from voiceline.dsp.takes.quality import Flaw
from voiceline.ivr.dialogue import (
    Admit,
    AwaitKey,
    Dialogue,
    End,
    Judge,
    Left,
    Pressed,
    Question,
    Record,
    Spoke,
    State,
    TimedOut,
    Train,
)
from voiceline.ivr.dialogue.table import ADVICE, FROM_ANY_STATE, GREETING, TRANSITIONS, Cue
from voiceline.ivr.outcome import ADMITTED, FAULT, KEPT, Outcome
from voiceline.prompts.texts import TEXTS

TAKE = Spoke(silence(1))
ACCEPT, REJECT = Outcome("accept", "match"), Outcome("reject", "mismatch")
DEFER, QUIET = Outcome("defer", "doubtful"), Outcome("retry", "quiet")
ENROLLED, WRONG_CODE = Outcome("enrolled", "enrolled"), Outcome("retry", "wrong_code")
OUTCOMES = [ACCEPT, REJECT, DEFER, QUIET, ENROLLED, WRONG_CODE, ADMITTED, KEPT, FAULT]

ROUTES = {
    State.ID: [],
    State.PHRASE: ["7#"],
    State.JUDGING: ["7#", TAKE],
    State.NEW_ID: ["*"],
    State.CODE: ["*7#"],
    State.ADMITTING: ["*7#123#"],
    State.CONSENT: ["*7#123#", ADMITTED],
    State.TRAINING: ["*7#123#", ADMITTED, "1"],
    State.REVIEWING: ["*7#123#", ADMITTED, "1", TAKE],
}


def after(*events):
    dialogue = Dialogue()
    for event in events:
        for one in map(Pressed, event) if isinstance(event, str) else [event]:
            dialogue.handle(one)
    return dialogue


def test_a_claim_goes_from_keys_to_take_to_verdict():
    assert after("007#").step.then == Record()
    question = after("007#", TAKE).step.then
    assert isinstance(question, Judge)
    assert question.customer == "007"
    assert after("007#", TAKE, ACCEPT).step.say == ("accepted", "goodbye")


@pytest.mark.parametrize("keys", [["007#"], ["007", TimedOut()], ["#0A0D7##5"], ["12*007#"]])
def test_an_id_ends_with_hash_or_a_pause_and_stray_keys_are_passed_over(keys):
    dialogue = after(*keys)
    assert (dialogue.state, dialogue.customer) == (State.PHRASE, "007")


def test_an_enrolment_needs_the_code_and_consent_before_any_take():
    assert after("*7#123#").step.then == Admit("7", "123")
    assert after(*ROUTES[State.CONSENT], TAKE).state is State.CONSENT
    assert after(*ROUTES[State.CONSENT], "2").step.then == End("no_consent")
    assert after(*ROUTES[State.CONSENT], "9").step.say == ("nothing_keyed", "ask_consent")
    assert isinstance(after(*ROUTES[State.REVIEWING]).step.then, Train)


@pytest.mark.parametrize("flaw", Flaw.__args__)
def test_each_bad_take_gets_its_own_advice_and_another_try(flaw):
    step = after("7#", TAKE, Outcome("retry", flaw)).step
    assert (step.say[0], step.then) == (flaw, Record())


@pytest.mark.parametrize("reason", ["unknown_customer", "locked", "not_enrolled", "reused"])
def test_every_rejection_sounds_the_same(reason):
    assert after("7#", TAKE, Outcome("reject", reason)).step == after("7#", TAKE, REJECT).step


@pytest.mark.parametrize("state", ROUTES)
def test_every_state_handles_a_hang_up_a_fault_a_wrong_key_and_time_outs(state):
    route = ROUTES[state]
    assert after(*route).state is state
    assert after(*route, Left()).step.then == End("hung_up")
    assert after(*route, FAULT).step.say == ("fault",)
    assert after(*route, "D").step.say == after(*route).step.say
    assert after(*route, *[TimedOut()] * 3).state is State.DONE


def test_every_prompt_in_the_table_exists():
    rows = [go for cues in [*TRANSITIONS.values(), FROM_ANY_STATE] for go in cues.values()]
    assert {name for go in rows for name in go.say} | set(GREETING) <= {*TEXTS, ADVICE}


def test_every_limit_has_somewhere_to_give_up_to():
    for cues in TRANSITIONS.values():
        assert Cue.GIVE_UP in cues or not any(go.limit for go in cues.values())


def test_the_documented_diagram_is_drawn_from_the_table():
    assert diagram() in (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()


KEYS = st.sampled_from("1112370#*A").map(Pressed)
ANYTHING = st.one_of(KEYS, st.sampled_from([TAKE, TimedOut(), *OUTCOMES]))


@settings(max_examples=300)
@given(st.sampled_from(list(ROUTES.values())), st.data())
def test_a_dialogue_always_ends_however_stubborn_the_caller(route, data):
    dialogue = after(*route)
    habits = data.draw(st.lists(ANYTHING, min_size=1, max_size=8))
    for turn in range(500):
        if not dialogue.handle(habits[turn % len(habits)]):
            request = dialogue.step.then  # ignored, so what was asked for comes next
            answer = OUTCOMES[(turn + len(habits)) % len(OUTCOMES)]
            dialogue.handle(TimedOut() if isinstance(request, AwaitKey | Record) else answer)
    assert isinstance(dialogue.step.then, End)


@settings(max_examples=500)
@given(st.sampled_from(list(ROUTES.values())), st.lists(ANYTHING, max_size=20))
def test_a_dialogue_never_accepts_without_a_match(route, events):
    dialogue = after(*route)
    for event in events:
        asked = dialogue.step.then
        if dialogue.handle(event):
            matched = isinstance(asked, Judge) and event is ACCEPT
            assert ("accepted" in dialogue.step.say) == matched
            assert dialogue.customer or not isinstance(dialogue.step.then, Question)
