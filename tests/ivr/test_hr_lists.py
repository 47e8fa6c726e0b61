"""Lists as HR systems write them, week after week."""

import csv
from datetime import UTC, datetime

import pytest
from openpyxl import load_workbook

from tests.helpers import dump, on_both_databases, voiceline
from voiceline import Customers, Groups, InputError


@pytest.fixture
def people(home):
    return Customers(home)


def statuses(people):
    return {each.id: each.status for each in people.export_list()}


@pytest.mark.parametrize(
    ("title", "yes", "no", "options"),
    [
        ("enabled", "True", "False", {}),
        ("Account disabled", "0", "1", {}),
        ("Status", "ACTIVE", "Terminated", {}),
        ("Estado", "Alta", "Excedencia", {"active_statuses": ["alta"]}),
    ],
)
def test_a_status_column_suspends_and_resumes(people, title, yes, no, options):
    def update(one, two, name="Joe Bell"):
        text = f"id,name,{title}\n1,Ida Ames,{one}\n2,{name},{two}\n"
        return people.import_list(text.encode(), update=True, status_column=title, **options)

    assert update(yes, no).suspended == ["2"]
    done = update(no, yes)
    assert (done.suspended, done.resumed, done.unchanged) == (["1"], ["2"], 1)
    assert statuses(people) == {"1": "suspended", "2": "not enrolled"}
    update(no, no)
    people.suspend("1")
    update(no, no, "A Newcomer")
    assert update(yes, yes, "A Newcomer").still_suspended == ["1", "2"]


def test_rows_that_are_nobodys_are_named_and_left_out(people):
    text = b"id,name\n1001,Ida Ames\n,Backup service\nTotal,2\nPrinted by HR,\n"
    done = people.import_list(text)
    assert (done.added, done.names) == (["1001"], {"1001": "Ida Ames"})
    assert done.left_out == [
        "the list, line 3: Backup service",
        "the list, line 4: Total, 2",
        "the list, line 5: Printed by HR",
    ]
    assert people.import_list(b"id\nbob2\nalice\ntotal@example.com\nTotal: 3\n").added == [
        *("bob2", "alice", "total@example.com")
    ]


def test_every_error_is_listed_at_once(home, people):
    rows = "1,lba,01/02/2027,active", "2,lba,,", "3,,,on leave", "4,,,yes", "4,,,yes", "5,,,yes,x"
    text, before = "\n".join(["id,team,ends,status", *rows, ""]), dump(home)
    columns = {"group_column": "team", "ends_column": "ends", "status_column": "status"}
    with pytest.raises(InputError) as refusal:
        people.import_list(text.encode(), **columns)
    for cause in (
        "line 2: say how to read the date",
        "line 2, 3: there is no group 'lba'",
        "line 3: the status is missing",
        "line 4: the status 'on leave' is unknown",
        "line 6: customer 4 is listed twice",
        "line 7: there are more values",
    ):
        assert cause in str(refusal.value)
    assert dump(home) == before


@on_both_databases
def test_a_list_puts_off_its_own_end_dates_but_never_an_operators(people):
    def update(*ends):
        text = "id,ends\n" + "".join(f"{id},{end}\n" for id, end in enumerate(ends, 1))
        return people.import_list(text.encode(), update=True, ends_column="ends", zone="UTC")

    update("2020-01-31", "", "", "")
    for id, day in {"2": "2020-01-31", "3": "2999-01-31", "4": "2999-01-31"}.items():
        people.edit(id, ends=day, zone="UTC")
    done = update("", "", "2999-06-30", "2998-12-31")
    assert (done.resumed, done.end_kept, [*done.changed]) == (["1"], ["2", "3"], ["1", "4"])
    assert update("", "9999-12-31", "2999-06-30", "2998-12-31").end_kept == ["2", "3"]
    assert statuses(people)["2"] == "ended"
    assert people.show("4").ends_at == datetime(2999, 1, 1, tzinfo=UTC)


def test_a_name_beside_a_surname_is_joined_to_it_once(people):
    people.import_list("id,Name,Surname\n1,Ida,Ames\n2,Joe\xa0Bell,Bell\n".encode())
    assert [each.name for each in people.search()] == ["Ida Ames", "Joe Bell"]


@pytest.mark.slow
def test_the_command_remembers_how_to_read_next_weeks_list(home, people, tmp_path):
    def run(text, *options):
        (path := tmp_path / "staff.csv").write_text(text)
        return voiceline("customer", "import", path, "--update", *options)

    Groups(home).set("lab", "mon 08:00-09:00 UTC")
    run("Badge,Team\n1,lab\n", "--id-column", "Badge", "--group-column", "Team")
    assert run("id\n9\n", "--one-off").returncode == 0
    assert "--id-column Badge --group-column Team" in run("Badge,Team\n2,lab\n").stderr
    assert people.show("2").group == "lab"
    assert run("Badge,Department\n3,lab\n").returncode == 2
    assert run("Badge,Department\n3,lab\n", "--group-column", "none").returncode == 0
    assert people.last_import() == {"id_column": "Badge", "update": True}


@on_both_databases
def test_the_file_of_codes_has_emails_and_marks_the_newcomers(people, tmp_path):
    people.import_list(b"id,name,E-mail address\n1,Ida,ida@example.com\n")
    voiceline("customer", "code", "--all", "--out", book := tmp_path / "codes.xlsx")
    *_, expiry, email, newcomer = [*load_workbook(book).active.values][1]
    assert datetime.strptime(expiry, "%d %B %Y, %H:%M") > datetime.now()
    assert (email, newcomer) == ("ida@example.com", "yes")
    people.import_list(b"id,email\n1,n/a\n2,joe@example.com\n", update=True)
    rows = csv.DictReader(voiceline("customer", "code", "--all", "--renew").stdout.splitlines())
    assert [(row["email"], row["newcomer"]) for row in rows] == [
        ("ida@example.com", "no"),
        ("joe@example.com", "yes"),
    ]
    with pytest.raises(InputError, match="not an email address"):
        people.edit("1", email="Ida")
    assert people.edit("1", email="none").email == ""


def test_people_are_found_by_words_in_any_order_and_by_group(home, people):
    Groups(home).set("Lab", "always")
    people.add("1", "Margaret Strauß", email="MS@example.com", group="lab")
    people.add("2", "Antonio Peña")
    for words in "Strauß, Margaret", "ms@example.com":
        assert [each.id for each in people.search(words)] == ["1"]
    assert "Peña" in voiceline("customer", "list", "Antonio", "Peña").stdout
    assert people.export_list(group="LAB") == [
        ("1", "Margaret Strauß", "", "MS@example.com", "Lab", "not enrolled")
    ]
