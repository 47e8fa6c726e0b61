"""Staff lists in workbooks, written by openpyxl and odfpy."""

import io
import subprocess
import sys
import tracemalloc
from datetime import UTC, date, datetime

import openpyxl
import pytest
from odf import number, opendocument, style, table, text

from voiceline import Customers, InputError
from voiceline.ivr.lists import sheets, workbook
from voiceline.ivr.lists.sheet import as_workbook


def xlsx(*rows, shown_as="General", also=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for (cell,) in book.active.iter_rows(max_col=1):
        cell.number_format = shown_as
    also(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(*rows, digits=1):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Staff")
    book.automaticstyles.addElement(padded := number.NumberStyle(name="N1"))
    padded.addElement(number.Number(decimalplaces=0, minintegerdigits=digits))
    ids = style.Style(name="ids", family="table-cell", datastylename="N1")
    book.automaticstyles.addElement(ids)
    for row in rows:
        sheet.addElement(cells := table.TableRow())
        for value in row:
            as_number = {"valuetype": "float", "value": value, "stylename": ids}
            cell = table.TableCell(**as_number if type(value) is int else {"valuetype": "string"})
            cell.addElement(text.P(text=str(value).zfill(digits * (type(value) is int))))
            cells.addElement(cell)
    book.spreadsheet.addElement(sheet)
    book.write(file := io.BytesIO())
    return file.getvalue()


def imported(home, data, **options):
    Customers(home).import_list(data, update=True, **options)
    return [(found.id, found.name) for found in Customers(home).search()]


@pytest.mark.parametrize("write", [xlsx, ods])
def test_text_keeps_its_zeros_and_a_number_is_read_as_it_shows(home, write):
    rows = ["Staff"], [], ["ID", "Name"], ["007", "Café"], [0, "Gate"], [123456789012345, "Desk"]
    expected = [("0", "Gate"), ("007", "Café"), ("123456789012345", "Desk")]
    assert imported(home, write(*rows)) == expected


@pytest.mark.parametrize(
    ("write", "form"),
    [(xlsx, {"shown_as": "0000"}), (xlsx, {"shown_as": '"00"#'}), (ods, {"digits": 4})],
)
def test_a_number_that_is_shown_with_zeros_does_not_become_another_customer(home, write, form):
    data = write(["id", "name"], [42, "Gate"], **form)
    with pytest.raises(InputError, match=r"row 2: the ID 42 .* --id-digits"):
        imported(home, data)
    assert imported(home, data, id_digits=4) == [("0042", "Gate")]


def test_formats_that_add_no_digits_are_no_obstacle(home):
    money = '[$€-407] #,##0.000;[Red]-0.0;"none"'
    assert imported(home, xlsx(["id"], [42], shown_as=money)) == [("42", "")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([7, "Gate"], "7 is new, but customer 007"),
        ([1234567890123456, "Gate"], "over 15 digits"),
        ([4.5, "Gate"], "an ID is"),
        ([True, "Gate"], "an ID is"),
        (["007", "#N/A"], "a formula gives the error #N/A"),
    ],
)
def test_a_doubtful_cell_is_refused_by_its_row(home, row, cause):
    Customers(home).add("007")
    with pytest.raises(InputError, match=f"row 4: .*{cause}"):
        imported(home, xlsx([], ["id", "name"], [], row))


def test_a_date_cell_is_a_last_day(home):
    imported(home, xlsx(["id", "to"], [1, date(2027, 6, 30)]), ends_column="to", zone="UTC")
    assert Customers(home).show("1").ends_at == datetime(2027, 7, 1, tzinfo=UTC)


def test_of_two_lists_in_one_workbook_the_operator_chooses(home):
    def more(book):
        book.create_sheet("Empty", 0)
        for name in "Leavers", "Old":
            sheet = book.create_sheet(name)
            sheet["A1"], sheet["A2"] = "id", 2
        sheet.sheet_state = "hidden"

    data = xlsx(["id"], [1], also=more)
    with pytest.raises(InputError, match="sheets 'Sheet' and 'Leavers': choose"):
        imported(home, data)
    assert imported(home, data, sheet="Sheet") == [("1", "")]


def test_a_damaged_or_vast_workbook_is_refused(home):
    with pytest.raises(InputError, match="cannot read the workbook"):
        imported(home, xlsx(["id"], [1])[:-100])
    with pytest.raises(InputError, match="stray cell"):
        imported(home, xlsx(["id"], [1], also=lambda book: book.active.cell(6000, 16000, "x")))


def with_long_texts(state):
    def add(book):
        (sheet := book.create_sheet("Notes")).sheet_state = state
        for _ in range(300):
            sheet.append(["x" * 32000])

    return xlsx(["id"], ["007"], also=add)


def test_hidden_sheets_cost_no_memory():
    data = with_long_texts("hidden")
    tracemalloc.start()
    try:
        (row,) = workbook.sheet_table(data, "list", ["customer"]).rows(["customer"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert row.cells == {"customer": "007"}
    assert peak < 1_000_000  # of 10 MB in its cells


def test_a_small_workbook_that_unfolds_past_the_limit_is_refused(home, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_BYTES", 2 << 20)
    with pytest.raises(InputError, match="over the limit of 2 MB of text"):
        imported(home, with_long_texts("visible"))


def test_a_workbook_is_read_where_the_limit_on_memory_cannot_be_set(home, monkeypatch):
    """As on macOS."""
    refuse = "import resource; resource.setrlimit = lambda *_: int('not allowed')"
    start = f"import runpy; runpy.run_path({sheets.__file__!r}, run_name='__main__')"
    run, program = subprocess.run, [sys.executable, "-c", f"{refuse}; {start}"]
    monkeypatch.setattr(subprocess, "run", lambda words, **rest: run([*program, words[-1]], **rest))
    assert imported(home, xlsx(["id"], [1])) == [("1", "")]


@pytest.mark.parametrize("odd", "\x00\x1b\ud800\ufffe\uffff", ids=ascii)
def test_no_character_spoils_a_workbook_that_we_write(odd):
    data = as_workbook(["id", "name"], [["007", f"Ann{odd}B"]])
    assert [*openpyxl.load_workbook(io.BytesIO(data)).active.values][1] == ("007", "Ann B")


def test_a_name_that_looks_like_an_escape_comes_back_as_it_was(home):
    assert imported(home, as_workbook(["id", "name"], [["1", "_x0041_"]])) == [("1", "_x0041_")]
