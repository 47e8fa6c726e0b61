import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voiceline import InputError
from voiceline.ivr import lists
from voiceline.ivr.lists import read_list, write_list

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
        CLEAN.encode("cp1252"),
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
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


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
