"""Finding people and what was done to them, by what an operator would type."""

import re

from voiceline import Customers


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
