"""The logs in a real browser, and their exports in LibreOffice, on a service outside UTC."""

import codecs
import subprocess
import time
from datetime import UTC, datetime

import pytest
from python_calamine import CalamineWorkbook

from tests.helpers import PATIENCE
from tests.needs import need_program
from tests.web.operating import download, expect, go, press, shows
from tests.web.website import logged
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.alerts import AlertKind, raise_alert

LATE = datetime(2026, 6, 30, 18, 0, 5, tzinfo=UTC)  # 23:30:05 in India


@pytest.fixture(autouse=True)
def in_india():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "IST-5:30")
        time.tzset()
        yield
    time.tzset()


def opened(folder, files):
    """Each file's rows, as LibreOffice reads them when it is told only the commas and quotes."""
    for name, file in files.items():
        assert file.read_bytes().startswith(codecs.BOM_UTF8)  # which Excel goes by
        (folder / f"{name}.csv").write_bytes(file.read_bytes())
    command = [need_program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    command += ["--headless", "--infilter=CSV:44,34,0", "--convert-to", "ods"]
    command += [f"{name}.csv" for name in files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=PATIENCE)
    for name in files:
        workbook = CalamineWorkbook.from_path(folder / f"{name}.ods")
        header, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
        yield [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.slow
def test_exports_follow_the_filled_in_filters_and_open_as_the_page_shows_them(
    web, operator, tmp_path
):
    people, long_id = Customers(web.home), "1234567890" * 2
    people.add("0042", "Élodie Müller", "=1+2")
    people.add(long_id, "Elodie 王", "1/2")
    people.add("42", "Someone else")
    logged(web.home, at=LATE, customer="0042", caller_id="+44 1632 960001", score=-1.5)
    logged(web.home, at=LATE, customer="42")
    files = {}
    for name, label, text in (
        ("Customers", "ID, name or note", "elodie"),
        ("Calls", "Customer", "0042"),
        ("Audit", "Who or what", "add 0042"),
        ("Reports", "Day", "2026-06-30"),
    ):
        go(operator, name)
        operator.locator("form").get_by_label(label).first.fill(text)
        files[name] = download(operator, "Export CSV")

    customers, (call,), (entry,), report = opened(tmp_path, files)
    rest = {"email": "", "group": "", "status": "not enrolled"}
    assert customers == [
        {"id": "0042", "name": "Élodie Müller", "note": "'=1+2"} | rest,
        {"id": long_id, "name": "Elodie 王", "note": "1/2"} | rest,
    ]
    cells = [str(call[column]) for column in ("at", "customer", "caller_id", "score")]
    assert cells == ["2026-06-30 23:30:05", "0042", "+44 1632 960001", "-1.5"]
    assert (entry["action"], entry["subject"]) == ("add", "0042")
    assert [row["customer"] for row in report] == ["0042", 42]

    for id in "0042", long_id:
        people.delete(id)
    assert people.import_list(files["Customers"]).added == ["0042", long_id]
    assert people.show("0042").note == "=1+2"


def test_a_period_includes_its_last_day_in_the_services_zone(web, operator):
    logged(web.home, at=LATE, customer="1")
    logged(web.home, at=LATE.replace(hour=19), customer="2")
    today = f"{datetime.now():%Y-%m-%d}"
    for name, day, found in (
        ("Calls", "2026-06-30", ["1"]),
        ("Audit", today, ["console:pat", "test"]),
    ):
        go(operator, name)
        for label in "From", "To":
            operator.get_by_label(label, exact=True).fill(day)
        with operator.expect_navigation():
            press(operator, "Filter")
        expect(operator.locator("tbody td:nth-child(2)")).to_have_text(found)
    operator.goto(f"{web.url}/audit?until=2026-06-30")
    shows(operator, "No entry matches")


def test_a_report_and_an_alert_lead_to_why_a_call_was_rejected(web, operator):
    Customers(web.home).add("007", "Ann Lee")
    why = {"decision": "reject", "reason": "reused", "score": 1.5, "threshold": 2.0}
    verdict = logged(web.home, customer="007", factors=("phrase", "pin"), transfer="failed", **why)
    logged(web.home, verdict.call, customer="999", reason="hung_up", at=LATE)
    logged(web.home, customer="999", reason="hung_up")
    raise_alert(web.home, AlertKind.REUSED_RECORDING, "a recording was played", verdict)
    for name in "Calls", "Live", "Reports":
        go(operator, name)
        expect(operator.get_by_role("row", name="007")).to_contain_text("A recording heard before")
        shows(operator, "999")
        expect(operator.get_by_role("link", name="999")).to_have_count(0)  # it is nobody's
    go(operator, "Alerts")
    go(operator, "The call")
    for words in (
        *("007 Ann Lee", "Someone may have recorded the customer", "Phrase, PIN"),
        *("1.50, which is 0.50 below the threshold of 2.00", "the destination was busy"),
    ):
        shows(operator, words)


def test_the_export_of_a_report_is_audited(web):
    browser = web.signed_in()
    browser.get("/reports.csv").raise_for_status()
    assert "export report" in browser.get("/audit.csv").text
