"""People who have declined consent, or cannot use their voice."""

import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, on_both_databases, phone
from voiceline import Calls, Customers, InputError
from voiceline.hardware.routes import Route
from voiceline.ivr.calls.service import Service
from voiceline.ivr.dialogue.machine import Dialogue
from voiceline.ivr.dialogue.messages import Cue, Pressed, Reply, SendOn
from voiceline.ivr.dialogue.table import Plan

pytestmark = pytest.mark.settings(challenge=False, pin=False)


@pytest.fixture
def people(home):
    return Customers(home)


def test_who_declines_in_a_call_gets_no_more_codes_but_may_think_again(home, people):
    service, code = Service(home), people.add("1").digits
    people.add("2")
    assert phone(service, "*1#", f"{code}#", "2").reason == "no_consent"
    assert people.describe("1")["status"] == "declined"
    assert [each.id for each in people.invite_all()] == ["2"]
    with pytest.raises(InputError, match="end their exemption"):
        people.new_code("1")
    assert phone(service, "*1#", f"{code}#", "1", *synthetic("owner")[:5]).decision == "enrolled"
    assert people.describe("1")["status"] == "enrolled"


@on_both_databases
def test_an_exempt_caller_is_not_asked_to_speak_and_is_no_failure(verifier, home, people):
    people.add("8")
    people.exempt("007", "unable")
    verdict = phone(Service(home), "007#", synthetic("owner")[5])
    assert (verdict.customer, verdict.reason, verdict.takes) == ("007", "exempt", 0)
    assert verifier.verify("007", audio(synthetic("owner")[6])).reason == "exempt"
    report = Calls(home).report()
    assert (report.failed, len(report.exempt), people.show("007").failures) == ([], 2, 0)
    assert report.people == {"enrolled": 0, "waiting": 1, "declined": 0, "unable": 1}
    people.exempt("007", None)
    assert verifier.verify("007", audio(synthetic("owner")[7]))
    assert Calls(home).report().uptake.startswith("1 of 2 customers have enrolled")


def test_an_exempt_caller_goes_straight_to_help():
    dialogue = Dialogue(Plan(routes=frozenset(Route)), str)
    for event in Pressed("1"), Pressed("#"), Reply(Cue.EXEMPT):
        dialogue.handle(event)
    assert (dialogue.step.say, dialogue.step.then) == (
        ("please_hold",),
        SendOn(Route.HELP, "exempt"),
    )


def test_declining_erases_the_voice_and_no_file_brings_it_back(verifier, home, people):
    people.exempt("007", "declined")
    with pytest.raises(InputError, match="declined consent"):
        verifier.enrol("007", [audio(take) for take in synthetic("owner")[5:]])
    verifier.verify("007", audio(synthetic("owner")[0]))
    assert dump(home)["voiceprints"] == dump(home)["fingerprints"] == []


@on_both_databases
def test_an_exemption_passes_to_another_name_only_on_an_operators_word(people):
    people.import_list(b"id,name\n1,Ann Lee\n2,Bo Ek\n")
    for id in "12":
        people.exempt(id, "declined")
    assert people.import_list(b"id,name\n1,Ann Ek\n2,Cy Ng\n", update=True).held == ["1", "2"]
    people.confirm("1")
    people.reset("2")
    assert [people.describe(id)["status"] for id in "12"] == ["declined", "not enrolled"]
