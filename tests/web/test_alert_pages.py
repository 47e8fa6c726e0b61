"""Following an alert up, from the banner to the note that closes it."""

import json

import pytest

from tests.helpers import on_both_databases, voiceline
from tests.web.operating import button, expect, go, press, shows, sign_in
from tests.web.website import logged
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.admin.follow_up import FollowUp
from voiceline.ivr.alerts import AlertKind, note_line_up, raise_alert
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.advice import ON_ALERT
from voiceline.store import customers

NUMBER = "+441632960123"


def failed(home, customer, number=NUMBER):
    return logged(home, customer=customer, caller_id=number, decision="reject", reason="mismatch")


def test_every_kind_says_what_to_do():
    assert set(ON_ALERT) == set(AlertKind)


@on_both_databases
def test_an_alert_interrupts_no_form_leads_to_its_calls_and_is_closed_with_a_note(web, operator):
    go(operator, "Calls")
    operator.get_by_label("Customer", exact=True).fill("half typed")
    failed(web.home, "100", "+441632960999")
    *_, last = (failed(web.home, str(id)) for id in range(101, 109))
    raise_alert(web.home, AlertKind.MANY_IDS, "one number failed on 8 IDs", last)
    banner = operator.get_by_label("Open alerts")
    expect(banner).to_contain_text("block it at the PBX")
    expect(operator.get_by_label("Customer", exact=True)).to_have_value("half typed")

    go(operator, "One number failed on 8 IDs")
    expect(operator.locator("tbody tr")).to_have_count(8)
    go(operator, "All of them, in the log")
    expect(operator.get_by_label("number")).to_have_value(NUMBER)
    expect(operator.locator("tbody tr")).to_have_count(8)
    go(operator, "One number failed on 8 IDs")
    operator.get_by_label("What was done").fill("Blocked <it> at the PBX")
    press(operator, "Close the alert")
    for words in "Closed by pat", "Blocked <it> at the PBX":
        shows(operator, words)
    expect(banner).not_to_contain_text("open alert")
    (alert,) = web.api().get("/api/alerts").json()
    assert (alert["closed_by"], alert["note"]) == ("console:pat", "Blocked <it> at the PBX")
    assert ("console:pat", "close alert") in web.audited()


def test_the_banner_shows_an_id_that_was_unlocked_and_a_line_that_is_back(web, tab):
    Customers(web.home).add("007")
    with web.home.store.writing() as tx:
        customers.update(tx, "007", failures=5, locked_until=web.home.now().replace(year=2996))
    raise_alert(web.home, AlertKind.LOCK_OUT, "an ID was locked out", failed(web.home, "007"))
    raise_alert(web.home, AlertKind.LINE_DOWN, "modem: unplugged", "modem")
    sign_in(tab, web.link(role="agent"))
    banner = tab.get_by_label("Open alerts")
    for words in "2 open alerts", "Still down", "Still locked":
        expect(banner).to_contain_text(words)
    go(tab, "An ID was locked out")
    expect(button(tab, "Close the alert")).to_have_count(0)
    go(tab, "007")
    press(tab, "Unlock")
    expect(banner).to_contain_text("Unlocked")
    note_line_up(web.home, "modem")
    expect(banner).to_contain_text("Back up")


def test_closing_many_spares_one_that_came_since_and_keeps_an_earlier_note(web, operator):
    follow_up = FollowUp(web.home)
    for line in "abc":
        raise_alert(web.home, AlertKind.LINE_DOWN, line, line)
    follow_up.close(1, "first")
    for note in " ", "again":
        with pytest.raises(InputError):
            follow_up.close(1 if note.strip() else 2, note)
    operator.goto(f"{web.url}/alerts?open=true")
    raise_alert(web.home, AlertKind.LINE_DOWN, "d", "d")
    operator.get_by_label("What was done").fill("power cut")
    press(operator, "Close these")
    shows(operator, "power cut")
    notes = [case.alert.note for case in follow_up.recent(9)]
    assert notes == [None, "power cut", "power cut", "first"]


@on_both_databases
def test_calls_are_filtered_by_number_everywhere(web):
    for customer, number in ("1", NUMBER), ("2", "+441632960999"), ("3", None), ("4", NUMBER[1:]):
        failed(web.home, customer, number)
    api, browser = web.api(), web.signed_in()
    wanted = {"caller": "+44 1632 960-123", "decision": "reject"}
    assert [v["customer"] for v in api.get("/api/calls", params=wanted).json()] == ["4", "1"]
    for client, path in (api, "/api/calls.csv"), (browser, "/calls.csv"), (browser, "/calls"):
        text = client.get(path, params=wanted).text
        assert ("960123" in text, "960999" in text) == (True, False)
    printed = voiceline("calls", "--caller", NUMBER, "--customer", "1", "--json").stdout
    assert json.loads(printed)["caller_id"] == NUMBER


def test_an_alert_about_a_voice_leads_to_the_calls_long_after_it(home, clock):
    Customers(home).add("007")
    raise_alert(home, AlertKind.CHANGED_VOICE, "another voice", logged(home, customer="007"))
    clock.advance(days=1)
    later = logged(home, customer="007", decision="accept", reason="match")
    (case,) = FollowUp(home).recent(1)
    assert FollowUp(home).calls_behind(case.alert, 1)[0].serial == later.serial
