"""An operator's jobs on customers, from start to finish in a real browser."""

import json
import re
from datetime import timedelta
from io import BytesIO

import pytest
from openpyxl import load_workbook

from tests.helpers import on_both_databases
from tests.store.rows import claim, enrol
from tests.web.operating import button, download, expect, go, press, shows
from voiceline.ivr.admin.customers import Customers, describe
from voiceline.ivr.admin.groups import Groups
from voiceline.store import customers

HOURS = "mon-fri 08:00-18:00 Europe/Madrid"
BROKEN_WORDS = r"""() => {
    const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const broken = [], range = new Range();
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/\w+/g)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.fixture
def people(web):
    return Customers(web.home)


def listed(page):
    return page.locator("tbody td:first-child")


@on_both_databases
def test_a_search_ignores_case_accents_and_apostrophes_and_puts_the_exact_id_first(
    web, operator, people
):
    people.import_list("id,name\n042,Élodie Müller\n142,Seán O\u2019Brien\n".encode())
    people.add("42")
    people.edit("42", name="Łukasz Weiß", note="Søren's team")
    for words, ids in {
        **dict.fromkeys(("élodie", "ELODIE", "muller e\u0301lodie"), ("042",)),
        **dict.fromkeys(("o'brien", "obrien sean"), ("142",)),
        "lukasz weiss sorens": ("42",),
    }.items():
        assert tuple(found.id for found in people.search(words)) == ids
    go(operator, "Customers")
    operator.get_by_role("searchbox").fill("42")
    press(operator, "Search")
    expect(listed(operator)).to_have_text(["42", "042", "142"])
    shows(operator, "3 customers")


def test_the_list_shows_who_lacks_digits_a_pin_or_a_voiceprint(web, verifier, operator, people):
    people.add("8")
    go(operator, "Customers")
    for kind, ids in {"Without digits": ["007"], "Suspended": [], "Not enrolled": ["8"]}.items():
        operator.get_by_label("Show").select_option(label=kind)
        press(operator, "Search")
        expect(listed(operator)).to_have_text(ids)
    operator.goto(f"{web.url}/customers?only=no_pin")
    go(operator, "007")
    shows(operator, re.compile(r"Digits\s*None\s*PIN\s*None"))
    theirs = json.loads(download(operator, "Export their data").read_text())
    assert (theirs["id"], bool(theirs["template"])) == ("007", True)


def test_what_has_expired_says_so_before_it_is_erased(web, verifier, tab, people, clock):
    people.new_code("007")
    clock.advance(days=web.home.settings.voiceprint_idle_days + 1)
    tab.goto(web.link())
    press(tab, "Sign in")
    go(tab, "Customers")
    expect(tab.locator("tbody .badge")).to_have_text("Expired")
    go(tab, "007")
    shows(tab, "Code expired")
    described = describe(people.show("007"), web.home)
    assert (described["status"], described["code_expires_at"]) == ("expired", None)


def test_a_double_click_or_a_second_enter_acts_once(web, operator):
    go(operator, "Customers")
    press(operator, "Add a customer")
    operator.get_by_label("ID (digits").fill("042")
    button(operator, "Add").dblclick()
    shows(operator, "Enrolment code")
    press(operator, "New code")
    with operator.expect_navigation():
        twice = "button => { button.click(); button.click(); }"
        button(operator, "Yes, replace it").evaluate(twice)
    button(operator, "Delete").dblclick()
    expect(operator.get_by_role("dialog")).to_contain_text("042")
    button(operator, "Yes, delete").dblclick()
    shows(operator, "Customer 042 was deleted")
    shows(operator, "No customers yet")
    assert [action for _, action in web.audited()[2:]] == ["add", "code", "delete"]


def test_an_edit_keeps_what_was_typed_and_what_others_changed(web, operator, people):
    people.add("007", "Ann", "first\nsecond", ends="2999-06-30 18:00")
    go(operator, "Customers")
    go(operator, "Groups")
    operator.get_by_label("Name").fill("Cleaners")
    operator.get_by_label("Hours").fill(HOURS)
    press(operator, "Save")
    expect(listed(operator)).to_have_text(["Cleaners"])

    operator.goto(f"{web.url}/customers/007/edit")
    before = people.edit("007", note="changed meanwhile")
    operator.get_by_label("Name").fill("Ann Lee")
    operator.get_by_label("Group").select_option("Cleaners")
    operator.get_by_label("Their own hours").fill("whenever")
    press(operator, "Save")
    expect(operator.get_by_role("alert")).to_contain_text("write hours as in")
    operator.get_by_label("Their own hours").clear()
    press(operator, "Save")
    expect(operator).to_have_url(f"{web.url}/customers/007")
    shows(operator, HOURS)
    assert people.show("007") == before._replace(
        name="Ann Lee", group="Cleaners", group_hours=HOURS
    )

    go(operator, "Edit")
    operator.get_by_label("Last day").clear()
    operator.get_by_label("Group").select_option(label="None")
    press(operator, "Save")
    press(operator, "Suspend")
    press(operator, "Yes, suspend")
    expect(operator.locator("h1 .badge")).to_have_text("Suspended")
    press(operator, "Resume")
    expect(operator.locator("h1 .badge")).to_have_text("Not enrolled")
    operator.goto(f"{web.url}/groups")
    press(operator, "Delete Cleaners")
    shows(operator, "No groups yet")
    assert (people.show("007").ends_at, Groups(web.home).all()) == (None, [])


def test_an_import_is_previewed_and_makes_only_the_changes_that_were_shown(web, operator, people):
    people.add("001", "Old name")
    staff = "Badge,First,Last\n001,Ann,Lee\n002,Élodie,Müller\n".encode() + b"\n" * 100_000
    operator.goto(f"{web.url}/import")
    file = {"name": "staff.csv", "mimeType": "text/csv", "buffer": staff}
    operator.get_by_label("A staff list").set_input_files(file)
    press(operator, "Preview")
    shows(operator, "Name the column of IDs with “ID column”")
    operator.get_by_text("Columns and other options").click()
    operator.get_by_label("ID column").fill("Badge")
    operator.get_by_label("Name columns").fill("First + Last")
    press(operator, "Preview")
    shows(operator, "already exists. To change them, add “Update those who exist”")
    operator.get_by_label("Update those who exist").check()
    press(operator, "Preview")
    shows(operator, "Old name → Ann Lee")
    shows(operator, "Élodie Müller")

    people.edit("001", name="Newer name")
    press(operator, "Make these changes")
    shows(operator, "nothing was imported")
    assert people.count() == 1
    button(operator, "Make these changes").dblclick()
    shows(operator, "Imported: 1 added, 1 changed")
    assert [found.name for found in people.search()] == ["Ann Lee", "Élodie Müller"]

    go(operator, "Give out enrolment codes")
    book = load_workbook(BytesIO(download(operator, "Download the codes").read_bytes()))
    assert [*book.active.values][2][:4:3] == ("002", people.invite_all()[1].code)
    operator.goto(f"{web.url}/customers/002")
    go(operator, "Their audit log")
    expect(operator.locator("tbody td:last-child")).to_have_text(["Code 002"] * 2 + ["Add 002"])


def test_an_operator_says_who_has_each_held_id(web, operator, people):
    for id in "12":
        enrol(web.home, id, name="Ann Lee")
        claim(web.home, id, f"call {id}")
    web.home.now.advance(seconds=1)
    operator.goto(f"{web.url}/import")
    file = {"name": "staff.csv", "mimeType": "text/csv", "buffer": b"id,name\n1,Ann Ito\n2,Ben\n"}
    operator.get_by_label("A staff list").set_input_files(file)
    operator.get_by_label("Update those who exist").check()
    press(operator, "Preview")
    shows(operator, "2 held")
    press(operator, "Make these changes")
    go(operator, "Show the held IDs")
    go(operator, "1")
    shows(operator, "are those of Ann Lee")
    press(operator, "The same person")
    press(operator, "Yes, confirm")
    expect(operator.locator("h1 .badge")).to_have_text("Enrolled")
    shows(operator, "5550100")
    operator.goto(f"{web.url}/customers/2")
    press(operator, "Somebody else")
    press(operator, "Yes, reset")
    shows(operator, "No calls yet")


def test_a_preview_shows_groups_and_how_dates_were_read(web, operator, people):
    Groups(web.home).set("lab", HOURS)
    staff = b"id;team;leaves\n001;lab;01/02/2099\n"
    operator.goto(f"{web.url}/import")
    file = {"name": "staff.csv", "mimeType": "text/csv", "buffer": staff}
    operator.get_by_label("A staff list").set_input_files(file)
    operator.get_by_text("Columns and other options").click()
    operator.get_by_label("Group column").fill("team")
    operator.get_by_label("Last day column").fill("leaves")
    press(operator, "Preview")
    shows(operator, "with “Order of a date”")
    operator.get_by_label("Order of a date").select_option("dmy")
    press(operator, "Preview")
    expect(operator.get_by_role("row", name="001")).to_contain_text(re.compile("lab.*1 Feb 2099"))
    press(operator, "Make these changes")
    shows(operator, "Imported: 1 added")

    operator.set_viewport_size({"width": 1280, "height": 500})
    operator.goto(f"{web.url}/import")
    for rows, news in {
        "002;Ann;lba;\n003;Ben;lab;soon": re.compile("line 2: there is no group.*line 3: 'soon'"),
        "002;Ann Lee;lab;01/02/2099": re.compile(
            r"lab.*1 Feb 2099.*Added\s*002 Ann Lee", re.DOTALL
        ),
    }.items():
        next_week = file | {"buffer": f"id;name;team;leaves\n{rows}\n".encode()}
        operator.get_by_label("A staff list").set_input_files(next_week)
        press(operator, "Preview")
        shows(operator, news)
        expect(operator.locator("#outcome > :first-child")).to_be_in_viewport()


def test_a_group_is_renamed_lists_its_members_and_is_never_overwritten(web, operator, people):
    Groups(web.home).set("lab", HOURS)
    people.add("1", group="lab")
    people.add("2")
    operator.goto(f"{web.url}/groups")
    operator.get_by_label("Name").fill("LAB")
    operator.get_by_label("Hours").fill("always")
    press(operator, "Save")
    shows(operator, "There is already a group 'lab'")
    go(operator, "lab")
    operator.get_by_label("Name").fill("Research")
    press(operator, "Save")
    shows(operator, "The group Research was saved")
    assert Groups(web.home).all() == [("Research", HOURS, 1)]
    go(operator, "1 members of Research")
    expect(listed(operator)).to_have_text(["1"])


def test_an_operator_exempts_a_customer_and_the_report_counts_them(web, operator, people):
    people.add("1", "Ann Lee", email="ann@example.com", ends="2999-03-31")
    operator.goto(f"{web.url}/customers/1")
    shows(operator, re.compile(r"Last day\s*31 Mar 2999.*ann@example.com", re.DOTALL))
    press(operator, "Exempt")
    operator.get_by_label("They decline consent").check()
    press(operator, "Yes, exempt")
    expect(operator.locator("h1 .badge")).to_have_text("Declined")
    expect(button(operator, "New code")).to_have_count(0)
    assert "Declined: 1." in web.signed_in(name="sam").get("/reports").text
    press(operator, "End the exemption")
    expect(operator.locator("h1 .badge")).to_have_text("Not enrolled")


def test_a_customer_s_page_says_which_factors_they_need_and_lack(web):
    enrol(web.home, "1", factors=["phrase", "pin"])
    page = web.signed_in().get("/customers/1").text
    assert "has no digits, and so cannot get in" in page
    assert "<dd>Chosen</dd>" in page


def test_a_code_that_would_be_refused_says_so(web, people):
    browser = web.signed_in()
    people.add("001")
    assert "will be refused" not in browser.post("/customers/001/code").text
    people.suspend("001")
    people.edit("001", ends="2001-01-01")
    with web.home.store.writing() as tx:
        customers.update(tx, "001", failures=9, locked_until=web.home.now() + timedelta(1))
    page = browser.post("/customers/001/code").text
    assert "until you unlock" in page
    assert "until you resume" in page
    assert "a later last day" in page


def test_no_id_or_name_breaks_in_mid_word_on_a_phone(web, operator, people):
    people.add("1" * 20, "Wilhelmina Featherstonehaugh")
    web.access.add_token("Featherstonehaugh", "verdicts")
    operator.set_viewport_size({"width": 320, "height": 640})
    for path in "customers", f"customers/{'1' * 20}", "access", "audit":
        operator.goto(f"{web.url}/{path}")
        assert operator.evaluate(BROKEN_WORDS) == [], path
        assert operator.evaluate("document.documentElement.scrollWidth") <= 320, path
