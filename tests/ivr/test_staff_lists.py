"""Keeping customers in step with a staff list, and inviting them to enrol."""

import csv
import io
import os
import pty
import subprocess
from datetime import UTC, date, datetime, timedelta

import pytest

from scripts.rigs.server import COMMAND, PATIENCE
from scripts.rigs.voices import audio, synthetic
from tests.helpers import dump, on_both_databases, voiceline
from voiceline import Customers, Groups, InputError
from voiceline.ivr.settings import changed
from voiceline.store import customers

IN_STEP = {"update": True, "suspend_missing": True}


@pytest.fixture
def people(home):
    return Customers(home)


def staff(ids, **names):
    rows = (f"{id},{names.get(f'_{id}', f'Desk {id}')}\n" for id in ids)
    return ("id,name\n" + "".join(rows)).encode()


def suspended(people):
    return [found.id for found in people.search() if found.suspended_by]


@on_both_databases
def test_an_update_adds_changes_and_suspends_as_its_dry_run_said(home, people):
    people.import_list(staff(range(10)))
    people.edit("1", note="kept", hours="always")
    newer, before = staff([*range(9), 10], _1="Gate", _2=""), dump(home)
    foreseen = people.import_list(newer, **IN_STEP, dry_run=True)
    assert dump(home) == before
    done = people.import_list(newer, **IN_STEP)
    assert done == foreseen
    assert (done.added, done.suspended, done.unchanged) == (["10"], ["9"], 8)
    assert done.changed == {"1": {"name": ("Desk 1", "Gate")}}
    one = people.show("1")
    assert (one.name, one.note, one.hours, suspended(people)) == ("Gate", "kept", "always", ["9"])
    again = people.import_list(newer, **IN_STEP).summary()
    assert again == "0 added, 0 changed, 0 suspended, 0 resumed, 10 unchanged"


def test_a_list_resumes_only_those_whom_a_list_suspended_and_who_are_the_same_people(people):
    people.import_list(staff(range(20)))
    people.import_list(staff(range(3, 20)), **IN_STEP)
    people.suspend("1")
    for resumed in ["0"], []:
        done = people.import_list(staff(range(20), _2="Newcomer"), **IN_STEP)
        assert (done.resumed, done.still_suspended) == (resumed, ["1", "2"])
    assert suspended(people) == ["1", "2"]


def test_a_list_that_is_empty_or_mostly_missing_suspends_nobody_unasked(people):
    people.import_list(staff(range(10)))
    for ids, options, cause in [
        ([], {"max_suspended": 10}, "names no customers"),
        (range(7), {}, "lacks 3 of 10.*--max-suspended 3"),
        (range(100, 200), {}, "lacks 10 of 10"),
        (range(2), {"max_suspended": 7}, "lacks 8 of 10"),
    ]:
        with pytest.raises(InputError, match=cause):
            people.import_list(staff(ids), **IN_STEP, **options)
    assert len(people.import_list(staff([0]), update=True).missing) == 9
    assert (suspended(people), len(people.search())) == ([], 10)
    assert len(people.import_list(staff(range(2)), **IN_STEP, max_suspended=8).suspended) == 8


@on_both_databases
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("columns", [("ends", "team"), ("team", "ends")])
def test_a_list_cut_off_anywhere_in_its_last_row_lifts_nothing(home, people, columns, encoding):
    def update(text):
        return people.import_list(text.encode(encoding), update=True, encoding=encoding, **layout)

    for group in "lab", "lab nights":
        Groups(home).set(group, "mon 08:00-09:00 UTC")
    layout, cells = {"ends_column": "ends", "group_column": "team"}, {"ends": "2026-12-01"}
    rest = ",".join(cells.get(column, "lab nights") for column in columns)
    start, last = f"id,name,{','.join(columns)}\r\n1,Ida Ames,,\r\n", f"2,Joe Bell,{rest}"
    update(start + last)  # many programs write no line break at the end
    before = people.search()
    for length in range(1, len(last)):
        with pytest.raises(InputError, match="line 3"):
            update(start + last[:length])
    with pytest.raises(InputError, match="cut off"):
        update(f"{start}2,Joe Bell\r\n")
    assert people.search() == before
    assert update(f"{start}2,Joe Bell,,\r\n").changed["2"].keys() == {"ends_at", "group"}


@pytest.mark.parametrize("row", ["2,2027-06-30 08:00,Joe Bell", "2,Joe Bell,2027-06-30 08:00"])
def test_a_list_cut_off_in_its_last_cell_changes_nothing(people, row):
    header = "id,name,ends\n" if row.endswith("00") else "id,ends,name\n"
    people.import_list(f"{header}{row}".encode(), ends_column="ends")
    for lost in 3, 6, 7:
        with pytest.raises(InputError, match="line 2"):
            people.import_list(f"{header}{row[:-lost]}".encode(), update=True, ends_column="ends")


def test_a_list_that_has_lost_its_zeros_makes_no_second_customer(people):
    people.import_list(staff(["007", "042"]))
    with pytest.raises(InputError, match="line 2: 7 is new, but customer 007 is not listed"):
        people.import_list(staff([7, 42]), update=True)
    assert len(people.import_list(staff([7, 42]), update=True, id_digits=3).changed) == 2
    assert people.import_list(staff(["7", "007", "042"]), update=True).added == ["7"]


def test_first_and_last_names_are_joined_and_unused_columns_named(people):
    done = people.import_list(b"Surname,id,First name,Group\nLopez,0042,Ana,Sales\nGate,8,,\n")
    assert [found.name for found in people.search()] == ["Ana Lopez", "Gate"]
    assert done.unused_columns == ["Group"]


def test_the_operator_says_which_columns_hold_what(home, people):
    Groups(home).set("Lab", "always")
    text = "id;Nº empleado;Apellidos;Nombre;Área;Baja\n1;0042;Muñoz;José;lab;2027-06-30\n2;8;;;;\n"
    layout = {"id_column": "nº empleado", "name_columns": ["Nombre", "Apellidos"], "update": True}
    layout |= {"group_column": "area", "ends_column": "Baja", "zone": "Europe/Madrid"}
    assert people.import_list(text.encode(), **layout).unused_columns == ["id"]
    found, end = people.show("0042"), datetime(2027, 6, 30, 22, tzinfo=UTC)
    assert (found.name, found.group, found.ends_at) == ("José Muñoz", "Lab", end)
    assert people.import_list(text.encode(), **layout).unchanged == 2
    for date_order, day in ("dmy", "30.6.2027"), ("mdy", "6/30/2027"), ("dmy", "2027/06/30"):
        local = text.replace("2027-06-30", day).encode()
        assert people.import_list(local, **layout, date_order=date_order).unchanged == 2
    for old, new, cause in [
        ("lab", "lba", "line 2: there is no group 'lba'"),
        ("2027-06-30", "01/02/2027", "line 2: say how to read the date"),
        ("Baja", "Fin", "no header .* Baja; it has 'id', 'Nº empleado'"),
    ]:
        with pytest.raises(InputError, match=cause):
            people.import_list(text.replace(old, new).encode(), **layout)


@on_both_databases
@pytest.mark.settings(challenge=False)
def test_everyone_who_may_still_enrol_is_invited_and_no_letter_is_spoilt(verifier, home, people):
    people.import_list(staff(range(1, 5)))
    people.suspend("3")
    people.edit("4", ends=date(2020, 1, 1))
    posted = people.new_code("2", days=30)
    first, second = people.invite_all(days=14)
    assert (first.id, first.expires_at) == ("1", home.now() + timedelta(14))
    assert (second.id, second.code, second.expires_at) == ("2", posted.digits, posted.expires_at)
    home.now.advance(days=7)
    assert people.invite_all(days=14) == [each._replace(newcomer=False) for each in (first, second)]
    home.now.advance(days=7)
    assert people.invite_all()[0].code != first.code
    renewed = people.invite_all(renew=True)[0]
    with home.store.reading() as tx:
        assert customers.code(tx, "1").digits == renewed.code != first.code
    for days in 0, 367, float("nan"):
        with pytest.raises(InputError, match="days"):
            people.invite_all(days)


def test_once_pins_are_on_those_who_have_none_are_invited(verifier, home, people):
    home.settings = changed(home.settings, pin=True, challenge=False)
    verifier.enrol("8", [audio(take) for take in synthetic("owner")[5:]], pin="83914")
    people.add("9")
    assert [each.id for each in people.invite_all()] == ["007", "9"]


def test_a_new_code_comes_with_what_stands_in_its_way(home, people):
    assert "end date" in voiceline("customer", "add", "1", "--ends", "2020-01-01").stderr
    people.edit("1", ends="none")
    with home.store.writing() as tx:
        customers.update(tx, "1", failures=20, locked_until=home.now() + timedelta(1))
    assert "locked out" in voiceline("customer", "code", "1").stderr
    assert "but" not in voiceline("customer", "reset", "1").stderr
    people.suspend("1")
    assert "suspended" in voiceline("customer", "code", "1").stderr


@pytest.mark.slow
def test_a_help_desk_is_set_up_from_the_command_line(people, tmp_path):
    (path := tmp_path / "staff.csv").write_text("No,First,Last,Desk\n007,=Front,desk,1\n")
    columns = "--id-column", "No", "--name-column", "First", "--name-column", "Last"
    done = voiceline("customer", "import", path, "--update", *columns)
    assert (done.stdout.splitlines()[0], "not used: Desk" in done.stderr) == (
        "007: added (=Front desk)",
        True,
    )
    voiceline("customer", "code", "--all", "--days", 14, "--out", codes := tmp_path / "codes.csv")
    (row,) = csv.DictReader(io.StringIO(codes.read_text()))
    assert (row["name"], len(row["code"]), codes.stat().st_mode & 0o77) == ("'=Front desk", 8, 0)
    voiceline("group", "set", "lab", "--hours", "mon 08:00-09:00", "--zone", "Europe/Madrid")
    shown = voiceline("customer", "edit", "007", "--name", "Gate", "--group", "lab").stdout
    assert "mon 08:00-09:00 Europe/Madrid" in shown
    assert " lab " in voiceline("customer", "list").stdout
    path.write_text("id,last day\n007,2999-06-30\n")
    ends = "--ends-column", "last day", "--zone", "Asia/Tokyo", "--one-off"
    assert "-> end of 2999-06-30" in voiceline("customer", "import", path, "--update", *ends).stdout
    voiceline("customer", "suspend", "007")
    assert (people.show("007").name, suspended(people)) == ("Gate", ["007"])


def test_delete_asks_first_on_a_terminal(people):
    people.add("007", "Gate")
    for answer, status, left in (b"\n", 2, 1), (b"y\n", 0, 0):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        command = [*COMMAND, "customer", "delete", "007"]
        done = subprocess.run(command, stdin=theirs, stderr=theirs, timeout=PATIENCE)
        assert (done.returncode, len(people.search())) == (status, left)
        assert b"Delete customer 007 Gate" in os.read(ours, 1000)
        os.close(ours)
        os.close(theirs)
