"""Finding people and what was done to them, by what an operator would type."""

import re
from datetime import timedelta

import pytest

from scripts.rigs.voices import synthetic
from tests.web.website import converse, logged
from voiceline import Customers
from voiceline.ivr.alerts import AlertKind, raise_alert, recent_alerts


def entries(page):
    return int(re.search(r"<h2>(\d+) entr", page.text)[1])


def test_the_audit_log_is_searched_by_folded_words_a_name_or_an_action(web):
    people, browser = Customers(web.home, "console:Élodie"), web.signed_in()
    people.add("7", "Margaret Strauß")
    people.add("77", "Ann Lee")
    people.suspend("7")
    for query, count in {
        "words=élodie": 3,
        "words=ELODIE suspend": 1,
        "customer=strauss": 2,
        "customer=7": 2,
        "action=add": 2,
    }.items():
        assert entries(browser.get(f"/audit?{query}")) == count, query
    assert '<option value="suspend"' in browser.get("/audit").text


def test_the_audit_log_leads_to_older_entries_and_back(web):
    def follow(page, name):
        return browser.get("/audit" + re.search(rf'href="(\S+)">{name}', page.text)[1])

    def rows(page):
        return re.search("<tbody>.*</tbody>", page.text, re.DOTALL)[0]

    browser = web.signed_in()
    Customers(web.home).import_list("\n".join(["id", *map(str, range(120)), ""]).encode())
    first = browser.get("/audit")
    second = follow(first, "Older")
    assert rows(follow(follow(second, "Older"), "Newer")) == rows(second) != rows(first)
    assert rows(follow(second, "Newer")) == rows(first)
    assert "Newer" not in first.text


def test_a_period_that_ends_before_it_begins_says_so(web):
    for path in "audit", "calls":
        page = web.signed_in().get(f"/{path}?since=2027-01-06&until=2027-01-05")
        assert "ends before it begins" in page.text


def test_calls_have_names_and_their_export_has_the_pages_words(web):
    logged(web.home, at=web.home.now() - timedelta(1), customer="7")
    Customers(web.home).add("7", "Margaret Strauß")
    logged(web.home, customer="7", decision="reject", reason="wrong_pin", score=1 / 3)
    browser = web.signed_in()
    assert browser.get("/calls").text.count("Margaret Strauß") == 1
    assert ",Rejected,Wrong PIN,0.33," in browser.get("/calls.csv").text
    assert ",Rejected,Wrong PIN," in browser.get("/reports.csv").text


@pytest.mark.settings(challenge=False, pin=False)
def test_live_shows_no_verdict_while_a_second_try_may_follow(web, verifier):
    browser, pages = web.signed_in(), []

    def second_try(digits):
        pages.append(browser.get("/live").text)
        return synthetic("owner")[6]

    with web.socket(browser) as socket:
        converse(socket, "007#", [synthetic("stranger")[0], second_try])
    assert "Saying the phrase" in pages[0]
    assert "No calls yet" in pages[0]


def test_an_alert_about_a_number_keeps_it_when_a_customer_is_deleted(web):
    Customers(web.home).add("7")
    call = logged(web.home, customer="7", caller_id="5550100")
    for kind in AlertKind.LOCK_OUT, AlertKind.MANY_IDS:
        raise_alert(web.home, kind, "", call)
    Customers(web.home).delete("7")
    left = [(alert.customer, alert.caller_id) for alert in recent_alerts(web.home)]
    assert left == [(None, "5550100"), (None, None)]
