from itertools import product
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.draw_dialogue import diagram
from voiceline.dsp.audio import silence
from voiceline.dsp.takes.quality import Flaw
from voiceline.hardware.routes import Route
from voiceline.ivr.dialogue.machine import Dialogue
from voiceline.ivr.dialogue.messages import (
    Ask,
    AwaitKey,
    Cue,
    End,
    KeyedInstead,
    Left,
    Pressed,
    Question,
    Record,
    Reply,
    Spoke,
    TimedOut,
)
from voiceline.ivr.dialogue.table import ADVICE, DIGITS, Input, Plan, State, table_for
from voiceline.ivr.outcome import Reason
from voiceline.prompts.language import prompt_names
from voiceline.prompts.texts import shipped_texts

WORDS = shipped_texts().screen
ROOT = Path(__file__).parents[2]
EVERYTHING, PHRASE_ALONE = Plan(pin=True, new_pin=True), Plan(challenge=False)
LINES = [frozenset(routes) for routes in ((), [Route.ACCEPTED], [Route.HELP], Route)]
PLANS = [
    Plan(*choices) for choices in product(*[(True, False)] * 4, LINES, [("en",), ("es", "en")])
]

FAULT = "fault", "try_later", "goodbye"
TAKE, ACCEPT, PROCEED = Spoke(silence(1)), Reply(Cue.ACCEPT), Reply(Cue.PROCEED)
WITH_DIGITS = Reply(Cue.PROCEED, digits="38160")
REPLIES = [Reply(cue, Reason.QUIET, "38160") for cue in list(Cue)[list(Cue).index(Cue.ACCEPT) :]]

CLAIM = ["7#", TAKE, PROCEED, TAKE, PROCEED, "4821#"]
ENROLMENT = ["*", "7#", "123#", PROCEED, "1", TAKE, WITH_DIGITS, TAKE, PROCEED]
ENROLMENT += ["4821#", PROCEED, "4821#"]
ROUTES = [whole[:n] for whole in (CLAIM, ENROLMENT) for n in range(len(whole) + 1)]


def after(*events, plan=EVERYTHING):
    dialogue = Dialogue(plan, lambda: "38160")
    for event in events:
        for one in map(Pressed, event) if isinstance(event, str) else [event]:
            dialogue.handle(one)
    return dialogue


def stages(dialogue):
    return tuple(WORDS[stage] for stage in dialogue.stages)


def test_a_claim_goes_from_id_to_phrase_to_digits_to_pin_to_verdict():
    asks = [after(*CLAIM[:n]).step.then for n in (2, 4, 6)]
    assert [(ask.question, ask.digits, ask.keyed) for ask in asks] == [
        (Question.JUDGE_PHRASE, "", ""),
        (Question.JUDGE_DIGITS, "38160", ""),
        (Question.JUDGE_PIN, "", "4821"),
    ]
    assert after(*CLAIM[:3]).step.say == ("ask_digits", *(f"digit_{d}" for d in "38160"))
    assert after(*CLAIM, ACCEPT).step.say == ("accepted", "goodbye")


@pytest.mark.parametrize("nothing", [["#"], [TimedOut(), TimedOut()]])
def test_a_caller_with_no_pin_to_key_goes_on_to_their_second_try(nothing):
    ask = after(*CLAIM[:5], *nothing).step.then
    assert (ask.question, ask.keyed) == (Question.JUDGE_PIN, "")
    assert after(*CLAIM[:5], *nothing, PROCEED).state is State.PHRASE


def test_only_the_question_that_completes_the_second_try_is_the_last():
    whole = [*CLAIM, PROCEED, *CLAIM[1:]]
    asks = [after(*whole[:n]).step.then for n in range(2, len(whole) + 1, 2)]
    assert [ask.last for ask in asks] == [False] * 5 + [True]


def test_whoever_is_not_accepted_is_asked_once_more_and_then_rejected():
    first = after("7#", TAKE, PROCEED, plan=PHRASE_ALONE)
    second = after("7#", TAKE, PROCEED, TAKE, PROCEED, plan=PHRASE_ALONE)
    assert first.step.say == ("once_more", "ask_phrase", "phrase")
    assert second.step.say == ("rejected", "goodbye")


@pytest.mark.parametrize("keys", [["007#"], ["007", TimedOut()], ["#0A0D7##5"], ["12*007#"]])
def test_an_id_ends_with_hash_or_a_pause_and_stray_keys_are_passed_over(keys):
    dialogue = after(*keys)
    assert (dialogue.state, dialogue.customer) == (State.PHRASE, "007")


@pytest.mark.parametrize("late", ["07#", "#"])
def test_keys_that_come_after_a_pause_still_belong_to_the_id(late):
    dialogue = after("10", TimedOut(), late, "5#")
    assert (dialogue.state, dialogue.customer) == (State.PHRASE, "10" + late[:-1])
    assert not after("10", TimedOut(), TAKE, Reply(Cue.RETRY)).heeds(Pressed("7"))


def test_a_caller_who_keys_the_digits_is_told_and_asked_for_the_same_ones():
    dialogue = after(*CLAIM[:3], KeyedInstead())
    assert (dialogue.step.say[0], dialogue.step.then) == ("keyed", Record("38160"))


def test_the_listeners_doubt_is_said_once_and_then_the_take_is_judged():
    doubted = Spoke(silence(1), Reason.TOO_FEW)
    assert after(*CLAIM[:3], doubted).step.say[0] == "too_few"
    assert after(*CLAIM[:3], doubted, doubted).state is State.JUDGING_DIGITS


@pytest.mark.parametrize("slip", [["48*"], ["1" * 21], ["1111#", Reply(Cue.RETRY)]])
def test_slips_at_the_new_pin_do_not_throw_an_enrolment_away(slip):
    assert after(*ENROLMENT[:9], *slip * 6, "4821#").state is State.CHECKING_PIN


def test_bad_takes_do_not_add_up_over_an_enrolment():
    bad, good = (TAKE, Reply(Cue.RETRY)), (TAKE, Reply(Cue.ANOTHER))
    assert after(*ENROLMENT[:5], *(bad * 3 + good) * 4).state is State.NEW_PHRASE


def test_an_enrolment_needs_the_code_and_consent_before_any_take():
    asked, consent = after("*7#123#").step.then, ENROLMENT[:4]
    assert (asked.question, asked.keyed) == (Question.CHECK_CODE, "123")
    assert after(*consent, TAKE).state is State.CONSENT
    assert after(*consent, "2").step.then == End(Reason.NO_CONSENT)
    assert after(*consent, "9").step.say == ("nothing_keyed", "ask_consent")
    assert after(*consent, "1", TAKE).step.then.question is Question.KEEP_PHRASE


@pytest.mark.parametrize("flaw", get_args(Flaw))
@pytest.mark.parametrize("route", [CLAIM[:2], CLAIM[:4], ENROLMENT[:6], ENROLMENT[:8]])
def test_each_bad_take_gets_its_own_advice_and_another_try(route, flaw):
    step = after(*route, Reply(Cue.RETRY, Reason(flaw))).step
    assert (step.say[0], type(step.then)) == (flaw, Record)
    assert flaw in prompt_names()


def test_a_screen_shows_the_id_and_the_digits_to_say_but_no_code_or_pin():
    assert after("007").shown == "007"
    assert after(*CLAIM[:3]).shown == "38160"
    for route in CLAIM[:5], ENROLMENT[:2], ENROLMENT[:9], ENROLMENT[:11]:
        assert after(*route, "4821").shown == "••••"
        assert "4821" not in repr(after(*route, "4821#").step)


def test_a_screen_counts_the_takes_of_an_enrolment():
    another = TAKE, Reply(Cue.ANOTHER)
    assert after(*ENROLMENT[:5], *another * 2).progress(WORDS) == "Take 3 of 5"
    assert after(*ENROLMENT[:5], *another, TAKE, WITH_DIGITS).progress(WORDS) == "Take 1 of 6"
    assert stages(after("7")) == ("I.D.", "Phrase", "Digits", "PIN", "Result")
    assert stages(after("*", plan=PHRASE_ALONE)) == ("I.D.", "Code", "Consent", "Phrase", "Result")


def test_every_state_handles_a_hang_up_a_fault_and_a_wrong_key():
    assert {after(*route).state for route in ROUTES} == set(State) - {
        State.LANGUAGE,
        State.TRANSFERRING,
        State.DONE,
    }
    for route in ROUTES:
        assert after(*route, Left()).step.then == End(Reason.HUNG_UP)
        assert after(*route, Reply(Cue.FAULT)).step.say == FAULT
        assert after(*route, "D").step.say == after(*route).step.say


@pytest.mark.parametrize("plan", PLANS)
def test_every_arrow_can_be_followed_leads_to_a_state_and_says_prompts_that_exist(plan):
    table = table_for(plan)
    replies = {reply.cue for reply in REPLIES}
    for row in table.values():
        assert {row.stage, row.heading} <= WORDS.keys()
        for cue, arrow in row.arrows.items():
            asks = isinstance(row.waits_for, Question) or row.waits_for is Input.TRANSFER
            assert cue in (Cue.FAULT, Cue.HANG_UP, Cue.EXEMPT) or (cue in replies) == asks
            assert cue is not Cue.TAKE or row.waits_for is Input.TAKE
            for go in filter(None, (arrow, arrow.otherwise)):
                assert go.to in table
                assert {name.rpartition("/")[2] for name in go.say} <= {
                    *prompt_names(),
                    ADVICE,
                    DIGITS,
                }
    assert {go.to for row in table.values() for go in row.arrows.values()} == set(table)


def test_the_documented_diagram_is_drawn_from_the_table():
    assert diagram() in (ROOT / "docs" / "architecture.md").read_text()


def test_every_reason_is_in_the_manual():
    page = (ROOT / "docs/calls.md").read_text()
    assert [reason for reason in Reason if f"`{reason}`" not in page] == []


KEYS = st.sampled_from("1112370#*A").map(Pressed)
ANYTHING = st.one_of(
    KEYS,
    st.sampled_from(
        [TAKE, Spoke(silence(1), Reason.TOO_FEW), KeyedInstead(), TimedOut(), *REPLIES]
    ),
)


@settings(max_examples=300)
@given(st.sampled_from(PLANS), st.sampled_from(ROUTES), st.lists(ANYTHING, min_size=1, max_size=8))
def test_a_dialogue_always_ends_however_stubborn_the_caller(plan, route, habits):
    dialogue = after("1" * (len(plan.languages) > 1), *route, plan=plan)
    for turn in range(1000):
        event = habits[turn % len(habits)]
        if not dialogue.heeds(event):  # so what was asked for comes next
            reply = REPLIES[(turn + len(habits)) % len(REPLIES)]
            event = {AwaitKey: TimedOut(), Record: TAKE}.get(type(dialogue.step.then), reply)
        dialogue.handle(event)
        if dialogue.state is State.TRANSFERRING:
            dialogue.handle(PROCEED)
    assert isinstance(dialogue.step.then, End)


@settings(max_examples=500)
@given(st.sampled_from(PLANS), st.sampled_from(ROUTES), st.lists(ANYTHING, max_size=20))
def test_a_dialogue_accepts_only_when_the_verifier_does(plan, route, events):
    dialogue = after("1" * (len(plan.languages) > 1), *route, plan=plan)
    for event in filter(dialogue.heeds, events):
        asked = dialogue.step.then
        dialogue.handle(event)
        passed_on = getattr(dialogue.step.then, "route", None) is Route.ACCEPTED
        if "accepted" in dialogue.step.say or passed_on:
            assert asked.question.startswith("judge")
            assert event.cue is Cue.ACCEPT
        assert dialogue.customer or not isinstance(dialogue.step.then, Ask)
