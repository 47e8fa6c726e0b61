"""Staff lists in workbooks, written by openpyxl and odfpy."""

import io
from datetime import UTC, date, datetime

import openpyxl
import pytest
from odf import number, opendocument, style, table, text

from voiceline import Customers, InputError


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
        (["=1+1", "Gate"], "the customer is missing"),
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
