"""The agent's page, in a real browser."""

import json

import pytest

from scripts.rigs.voices import audio, synthetic
from tests.helpers import PATIENCE, on_both_databases
from tests.web.operating import expect, go, press, shows, sign_in
from tests.web.website import converse, logged
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.alerts import AlertKind, raise_alert

ACCEPT = {"decision": "accept", "reason": "match", "factors": ("phrase", "digits", "pin")}
REJECT = {"decision": "reject", "reason": "mismatch", "factors": ("phrase", "digits", "pin")}
NUMBER = "+441632960123"


@pytest.fixture
def agent(web, tab):
    sign_in(tab, web.link(name="sam", role="agent"))
    return tab


def headings(page):
    return expect(page.locator(".caller h2"))


@pytest.mark.settings(challenge=False, pin=False)
def test_calls_appear_as_they_end_and_only_the_verified_have_a_large_name(web, verifier, agent):
    Customers(web.home).edit("007", name="Ann Lee")
    shows(agent, "No calls in the last 15 minutes")
    telephone = web.signed_in()
    with web.socket(telephone) as line:
        converse(line, "007#", synthetic("owner")[6:])
    headings(agent).to_have_text(["Ann Lee"])
    shows(agent, "Proved byPhrase")
    with web.socket(telephone) as line:
        converse(line, "007#", synthetic("stranger"))
    headings(agent).to_have_text(["✕ NOT VERIFIED", "Ann Lee"])
    impostor, owner = agent.locator(".caller").all()
    for words in "The voice did not match", "Claimed ID", "007 which belongs to Ann Lee":
        expect(impostor).to_contain_text(words)
    expect(owner).to_contain_text("One came after this call")

    agent.context.set_offline(True)
    expect(owner).to_be_hidden()


@on_both_databases
def test_reception_finds_a_call_and_sees_the_attack_behind_it(web, agent):
    Customers(web.home).add("007", "Ann Lee")
    logged(web.home, customer="008", caller_id="+441632960999", **REJECT)
    for _ in range(4):
        logged(web.home, customer="007", caller_id=NUMBER, **REJECT)
    call = logged(web.home, customer="007", caller_id=NUMBER, **REJECT | {"reason": "reused"})
    raise_alert(web.home, AlertKind.REUSED_RECORDING, "a recording was played", call)
    logged(web.home, "another", customer="009", caller_id=NUMBER, **REJECT)

    agent.goto(f"{web.url}/desk?call={call.call.upper()}")
    headings(agent).to_have_text(["✕ NOT VERIFIED"])
    for words in "heard before", "4 other failures", "A recording was played", "be an impostor":
        shows(agent, words)
    agent.goto(f"{web.url}/desk?call=another")
    shows(agent, "A recording was played")
    for find, count in ("01632 960123", 6), ("007", 5), (call.call, 1):
        agent.get_by_label("Caller’s number").fill(find)  # noqa: RUF001
        press(agent, "Find")
        headings(agent).to_have_count(count)
    go(agent, "007")
    expect(agent.locator("main button:visible")).to_have_count(0)


@pytest.mark.settings(challenge=False, pin=False)
def test_a_pop_up_verifies_nobody_on_a_call_that_is_missing_old_or_overtaken(web, verifier, clock):
    customers, agent = Customers(web.home), web.signed_in(name="sam", role="agent")
    logged(web.home, "good", customer="007", caller_id=NUMBER, **ACCEPT)

    def verifies(query):
        page = agent.get(f"/desk?{query}").raise_for_status().text
        assert ("Verified" in page) != ("NOT VERIFIED" in page)
        return "Verified" in page

    assert all(map(verifies, ["call=good", "find=good", f"find={NUMBER}"]))
    assert not any(map(verifies, ["call=", "call=007", "find=", "find=anonymous", "find=123"]))
    customers.suspend("007")
    assert not verifies("call=good")
    customers.resume("007")
    clock.advance(minutes=16)
    assert not verifies("call=good")
    assert "too long ago" in agent.get("/desk?find=good").text

    for _ in range(2):
        logged(web.home, "twice", customer="007", **ACCEPT)
    assert not verifies("find=twice")
    logged(web.home, "later", customer="007", **ACCEPT)
    assert verifies("call=later")
    clock.advance(seconds=1)
    verifier.enrol("007", [audio(take) for take in synthetic("owner")[5:]], replace=True)
    assert not verifies("call=later")

    with web.socket(web.signed_in()) as line:
        assert json.loads(line.recv(PATIENCE))
        (going,) = web.service.calls
        logged(web.home, going.verdict.call, customer="007", **ACCEPT)  # a PBX may repeat an ID
        assert not any(map(verifies, [f"call={going.verdict.call}", "find=007"]))
