"""Lists as people and spreadsheets save them, and as we write them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from voiceline.ivr.errors import InputError

MAX_BYTES = 256 << 20
MAX_TITLE_ROWS = 30
SEPARATORS = ",;\t|"

_ALIASES = {
    "id": "customer",
    "customerid": "customer",
    "path": "file",
    "filename": "file",
    "customername": "name",
    "fullname": "name",
    "notes": "note",
}
_FORMULA = re.compile(r"'*[=+\-@\t\r]|'+\d+\Z")
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    where: str
    """The list and the line, for a message."""

    cells: dict[str, str]


def read_list(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The named columns of every row under the header. All values stay text."""
    text = _read_text(path)
    if not (found := _find_header(text, required, optional)):
        columns = " and ".join(required).replace("customer", "customer (or id)")
        raise InputError(f"{path} has no header with the columns {columns}")
    separator, header_line, header = found
    wanted = [name for name in (*required, *optional) if name in header]
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path}, line {header_line}: there are two columns for {twice[0]}")
    rows = []
    for line, cells in _rows(text, separator, path):
        if line <= header_line or not any(cells) or _names(cells) == header:
            continue
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise InputError(f"{where}: there are more values than columns")
        named = dict(zip(header, cells, strict=False))
        row = {name: _unprotected(named.get(name, "")) for name in (*required, *optional)}
        if missing := [name for name in required if not row[name]]:
            raise InputError(f"{where}: the {missing[0]} is missing")
        rows.append(Row(where, row))
    return rows


def write_list(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV in which no text can be taken for a spreadsheet formula."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(protected, row) for row in rows)


def protected(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unprotected(cell: str) -> str:
    """Undo the ways that spreadsheets are told to keep a value as text: `'007` and `="007"`."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:]
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if max(path.stat().st_size, len(data)) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a list")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook: save it as CSV")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not text: save it as CSV in UTF-8")
    return str(text)


def _find_header(
    text: str, required: Sequence[str], optional: Sequence[str]
) -> tuple[str, int, list[str]] | None:
    """The separator, line and names of the first row that has most of the columns wanted."""
    candidates = [
        (separator, line, _names(next(csv.reader([row], delimiter=separator), [])))
        for line, row in enumerate(islice(io.StringIO(text[:100_000], None), MAX_TITLE_ROWS), 1)
        for separator in SEPARATORS
    ]
    headers = (header for header in candidates if set(required) <= set(header[2]))
    return max(headers, key=lambda h: (len({*optional} & {*h[2]}), len(h[2])), default=None)


def _rows(text: str, separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any("\0" in cell for cell in cells):
                raise csv.Error("this is not text")
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _names(cells: Iterable[str]) -> list[str]:
    plain = (re.sub(r"[\W_]", "", cell.casefold()) for cell in cells)
    return [_ALIASES.get(name, name) for name in plain]


def listed_file(list_path: Path, name: str) -> Path:
    """A file named in a list: absolute, or relative to the list, with either kind of slash."""
    exact = list_path.parent / name
    return (
        exact if "\\" not in name or exact.exists() else list_path.parent / name.replace("\\", "/")
    )
