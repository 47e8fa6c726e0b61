"""Searching the call log, its reports, and who was verified."""

import csv
import io
import json
import random
from datetime import UTC, datetime

import openpyxl
import pytest

from tests.helpers import on_both_databases, voiceline
from tests.web.website import logged
from voiceline import Calls, Customers, Home, InputError
from voiceline.ivr.cli import log as commands
from voiceline.store import audit

MADRID = "Europe/Madrid"


@pytest.fixture
def log(home):
    """Around Sunday 28 March 2027, when Madrid's clocks go forward."""
    for id, name, day in ("007", "=Gate", 1), ("8", "Newcomer", 30):
        with Home(home.path, clock=lambda day=day: datetime(2027, 3, day, tzinfo=UTC)) as then:
            Customers(then).add(id, name)
    for at, customer, decision, reason in [
        ("21 22:59", "007", "accept", "match"),
        ("27 22:59", "007", "enrolled", "enrolled"),
        ("27 23:00", "007", "reject", "outside_hours"),
        ("28 07:00", "007", "accept", "match"),
        ("28 08:00", "8", "reject", "unknown_customer"),
        ("28 09:00", None, "incomplete", "hung_up"),
        ("28 21:59", "007", "accept", "match"),
        ("28 22:00", "007", "reject", "mismatch"),
    ]:
        moment = datetime.fromisoformat(f"2027-03-{at}Z")
        logged(home, at=moment, customer=customer, decision=decision, reason=reason)
    return Calls(home)


@on_both_databases
def test_a_days_report_says_who_came_in_and_who_failed_and_why(log):
    report = log.report("2027-03-28", zone=MADRID)
    assert report.decisions == {"reject": 2, "accept": 2, "incomplete": 1}
    (came,) = report.accepted
    assert (came.name, came.calls, f"{came.first:%R} {came.last:%R}") == ("=Gate", 2, "09:00 23:59")
    assert [(each.customer, each.name, each.reason) for each in report.failed] == [
        ("007", "=Gate", "outside_hours"),
        ("8", "", "unknown_customer"),
        (None, "", "hung_up"),
    ]
    week = log.report("2027-03-24", week=True, zone=MADRID)
    assert week.decisions == report.decisions | {"enrolled": 1}


def test_an_export_is_filtered_and_whole_however_long(log, monkeypatch):
    def names(**filters):
        return [row[-1] for batch in log.export(**filters) for row in batch]

    monkeypatch.setattr("voiceline.ivr.admin.calls._BATCH", 2)
    day = {"since": "2027-03-28", "until": "2027-03-28", "zone": MADRID}
    assert names(**day) == ["=Gate", "", "", "=Gate", "=Gate"]
    assert [len(names(limit=limit)) for limit in (3, 4, None)] == [3, 4, 8]
    assert len(names(customer="007", decision="accept", until="2027-03-28 23:59", zone=MADRID)) == 2
    for bad in {"decision": "accepted"}, {"since": "28/03/2027"}, {"zone": "Madrid"}:
        with pytest.raises(InputError):
            log.export(**bad)


def test_json_is_printed_a_page_at_a_time(log, monkeypatch, capsys):
    def search(self, **filters):
        pages.append(whole(self, **filters))
        return pages[-1]

    expected, whole, pages = [verdict.as_json() for verdict in log.search()], Calls.search, []
    monkeypatch.setattr("voiceline.ivr.admin.calls._BATCH", 2)
    monkeypatch.setattr(Calls, "search", search)
    commands.calls(since="2027-01-01", json=True)
    printed = capsys.readouterr().out
    assert list(map(json.loads, printed.splitlines())) == expected
    assert max(map(len, pages)) == 2 < len(expected)


def test_the_commands_give_the_same(log):
    day = "--since", "2027-03-28", "--until", "2027-03-28", "--zone", MADRID
    listed = voiceline("calls", *day, "--decision", "accept", "--csv").stdout
    rows = [(row["at"][11:], row["name"]) for row in csv.DictReader(io.StringIO(listed))]
    assert rows == [("23:59:00.000+02:00", "'=Gate"), ("09:00:00.000+02:00", "'=Gate")]
    week = "report", "2027-03-28", "--week", "--zone", MADRID
    assert "=Gate  1      Sun 00:00  Sun 00:00  outside hours" in voiceline(*week).stdout
    expected = log.report("2027-03-28", week=True, zone=MADRID).as_json()
    assert json.loads(voiceline(*week, "--json").stdout) == expected


@pytest.mark.slow
def test_a_workbook_keeps_zeros_and_accents_and_holds_no_formula(log, home, tmp_path):
    Customers(home).edit("007", name="=Peña")
    Customers(home).add("009", "=Peña")
    book = tmp_path / "list.xlsx"
    for *command, id in (
        ("report", "2027-03-28", "--week", "007"),
        ("calls", "007"),
        ("customer", "export", "007"),
        ("customer", "code", "--all", "009"),
    ):
        assert voiceline(*command, "--out", book).returncode == 0
        cells = {(c.value, c.data_type) for row in openpyxl.load_workbook(book).active for c in row}
        assert {("name", "s"), (id, "s"), ("=Peña", "s")} <= cells
        assert book.stat().st_mode & 0o77 == 0
    assert voiceline("report", "--out", tmp_path / "list.ods").returncode == 2
    with home.store.reading() as tx:
        audited = {entry.action for entry in audit.recent(tx, 20)}
    assert {"export report", "export calls", "export customers"} <= audited


def test_only_a_recent_accept_says_who_was_verified(verifier, home, clock):
    Customers(home).edit("007", name="Gate")
    logged(home, "good", customer="007", decision="accept")
    logged(home, "again", customer="007", decision="accept")
    logged(home, "again", customer="007", decision="reject")
    assert voiceline("who", "good").stdout == "007 Gate\n"
    for minutes, call in (0, "again"), (0, "none"), (16, "good"):
        clock.advance(minutes=minutes)
        with pytest.raises(InputError, match="nobody was verified"):
            Calls(home).who(call)


@on_both_databases
def test_a_report_that_is_cut_short_begins_as_the_whole_one_does(home, clock):
    rng = random.Random(0)
    outcomes = ("accept", "match"), ("reject", "mismatch"), ("reject", "locked")
    first = clock()
    home.now = lambda: datetime(2027, 3, 1, tzinfo=UTC) + (clock() - first)
    for n in range(80):
        clock.advance(hours=3)
        if n == 20:
            Customers(home).add("1", "Joined midweek")
        decision, reason = rng.choice(outcomes)
        who, line = rng.choice([None, *"123456789"]), rng.choice(["sip", "modem"])
        logged(home, line=line, customer=who, decision=decision, reason=reason)
    whole, short = (Calls(home).report("2027-03-01", week=True, most=n) for n in (None, 4))
    assert short.decisions == whole.decisions
    assert len(short.accepted) < len(whole.accepted)
    assert (short.accepted[:4], short.failed[:4]) == (whole.accepted[:4], whole.failed[:4])
