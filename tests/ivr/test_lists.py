import csv
import io
import tracemalloc
from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import on_both_databases, voiceline
from voiceline import Customers, InputError
from voiceline.ivr import lists
from voiceline.ivr.lists import read_list, write_list
from voiceline.ivr.lists.text import MAX_LINE

CLEAN = "id,name\n007,Café counter\n8,Gate\n"
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def read(tmp_path, data):
    (tmp_path / "list.csv").write_bytes(data.encode() if isinstance(data, str) else data)
    rows = read_list(tmp_path / "list.csv", ["customer"], ["name"])
    return [tuple(row.cells.values()) for row in rows]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Customers, by ID\n\n" + CLEAN.replace("\n", "\n,\n"),
        "Name , Customer ID ,Desk\nCafé counter , '007 ,1\nGate,8\n",
        "Customer\nCustomer ID;Customer name;\n007;Café counter;\n8;Gate;",
        '"ID","NAME",\n="007","Café counter",\n"8","Gate",',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, data):
    assert read(tmp_path, data) == [("007", "Café counter"), ("8", "Gate")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no header"),
        ("007,Gate\n", "no header with the columns customer"),
        ("id,name\n1,Gate\n,Desk\n", "line 3: the customer is missing"),
        ("id,name\n1,Gate, north\n", "line 2: there are more values"),
        ('id,name\n1,"Gate\n2,Desk\n', "line 3"),
        ("id,customer\n1,2\n", "two columns"),
        pytest.param("id\n1" + "," * MAX_LINE, "line of over", id="long line"),
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1251", "Иван Петров"),
        ("cp1250", "Łukasz Wójcik"),
        ("cp1252", "Søren Åberg François Lefèvre Jürgen Weiß"),
        ("cp932", "山田太郎"),
        ("utf-8", "Zoë"),
    ],
)
def test_the_encoding_is_found(tmp_path, encoding, name):
    assert read(tmp_path, f"id,name\r\n0042,{name}\r\n".encode(encoding)) == [("0042", name)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_may_first_come_far_down_a_list(tmp_path, encoding):
    text = "id,name\n" + "1,Gate\n" * 30_000 + "2,Müller\n"
    assert read(tmp_path, text.encode(encoding))[-1] == ("2", "Müller")


def test_close_guesses_that_read_a_name_differently_are_shown_and_refused(home):
    words = "José", "María", "Muñoz", "Peña", "García", "Luis", "López", "Sánchez", "Ibáñez"
    rows = [(str(n), " ".join(name)) for n, name in enumerate(permutations(words, 2))]
    text = "".join(f"{id},{name}\r\n" for id, name in [("id", "name"), *rows])
    with pytest.raises(InputError, match="--encoding") as refusal:
        Customers(home).import_list(text.encode("cp1252"))
    assert "'José Muñoz' in Windows-1252" in str(refusal.value)
    assert "'José Muńoz' in Windows-1250" in str(refusal.value)
    with pytest.raises(InputError, match="is in utf-8, not cp1252"):
        Customers(home).import_list(text.encode(), encoding="cp1252")
    Customers(home).import_list(text.encode("cp1252"), encoding="Windows-1252")
    assert Customers(home).show("1").name == "José Muñoz"


def test_an_import_names_the_encoding_and_can_be_told_it(home, tmp_path):
    (path := tmp_path / "list.csv").write_bytes("id,name\n1,Иван Петров\n".encode("cp1251"))
    assert "Windows-1251" in voiceline("customer", "import", path).stderr
    path.write_bytes("id,name\n2,José Muñoz\n".encode("cp850"))
    assert voiceline("customer", "import", path, "--encoding", "cp850").returncode == 0
    assert [found.name for found in Customers(home).search()] == ["Иван Петров", "José Muñoz"]
    for encoding, cause in ("utf-8", "not all utf-8"), ("rot13", "not an encoding"):
        with pytest.raises(InputError, match=cause):
            Customers(home).import_list(path, encoding=encoding)


def imported(home, path, ids):
    path.write_text("id\n" + "".join(f"{id}\n" for id in ids))
    return len(Customers(home).import_list(path, encoding="utf-8").added)


@on_both_databases
def test_an_id_repeated_far_down_a_list_adds_nobody(home, tmp_path):
    with pytest.raises(InputError, match="line 2502: customer 7 is listed twice"):
        imported(home, tmp_path / "list.csv", [*range(2500), 7])
    assert Customers(home).search() == []


@pytest.mark.slow
def test_an_import_holds_only_some_of_its_rows_at_a_time(home, tmp_path):
    imported(home, tmp_path / "first.csv", ["00"])
    tracemalloc.start()
    try:
        assert imported(home, tmp_path / "list.csv", range(20_000)) == 20_000
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()


def test_a_list_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "list.csv").open("wb") as file:
        file.truncate(lists.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read_list(tmp_path / "list.csv", ["customer"])


@reusing_tmp_path
@given(st.lists(st.text("ab1 ,;\"'=+@\né").map(str.strip), max_size=5))
def test_what_is_written_reads_back_and_is_never_a_formula(tmp_path, names):
    rows, file = [("01", name) for name in names], io.StringIO()
    write_list(file, ["id", "name"], rows)
    assert read(tmp_path, file.getvalue()) == rows
    assert not any(str(lists.protected(name)).startswith(("=", "+", "@")) for name in names)


@reusing_tmp_path
@given(st.sampled_from([b"", CLEAN.encode()]), st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(tmp_path, start, noise):
    try:
        rows = read(tmp_path, start + noise)
    except InputError:
        return
    assert all(customer for customer, _ in rows)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("before", ["\r", "\n", "\r\n", ";", "\t", ';"', "; ", ";'"])
def test_no_formula_starts_within_a_name_whatever_the_spreadsheet_splits_at(
    tmp_path, before, separator
):
    write_list(file := io.StringIO(newline=""), ["id", "name"], [["007", name := f"A{before}=1+1"]])
    file.seek(0)
    cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith("=")]
    as_read = name.replace("\r\n", "\n").replace("\r", "\n")
    assert read(tmp_path, file.getvalue()) == [("007", as_read)]
