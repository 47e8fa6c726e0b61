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
MAX_LINE = 100_000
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
_AS_UTF_8 = "save it as CSV in UTF-8"
# chardet knows prose, and by a small margin takes lists of Spanish names for Windows-1250.
_ODDS: dict[str | None, float] = {"Windows-1252": 1.7}
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    where: str
    """The list and the line, for a message."""

    cells: dict[str, str]


class TextList:
    """A list in a text file. Its rows are made one at a time, so memory follows the file's size."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self._path, self._data = path, _read_bytes(path)
        self.encoding = encoding or _encoding_of(self._data, path)

    def rows(self, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
        """The named columns of every row under the header. All values stay text."""
        path, top = self._path, list(islice(self._lines(), MAX_TITLE_ROWS))
        if not (found := _find_header(top, required, optional)):
            columns = " and ".join(required).replace("customer", "customer (or id)")
            raise InputError(f"{path} has no header with the columns {columns}")
        separator, header_line, header = found
        wanted = [name for name in (*required, *optional) if name in header]
        if twice := [name for name in wanted if header.count(name) > 1]:
            raise InputError(f"{path}, line {header_line}: there are two columns for {twice[0]}")
        for line, cells in _rows(self._lines(), separator, path):
            if line <= header_line or not any(cells) or _is_again(cells, header):
                continue
            where = f"{path}, line {line}"
            if any(cells[len(header) :]):
                raise InputError(f"{where}: there are more values than columns")
            named = dict(zip(header, cells, strict=False))
            row = {name: _unprotected(named.get(name, "")) for name in (*required, *optional)}
            if missing := [name for name in required if not row[name]]:
                raise InputError(f"{where}: the {missing[0]} is missing")
            yield Row(where, row)

    def _lines(self) -> Iterator[str]:
        try:
            text = io.TextIOWrapper(io.BytesIO(self._data), self.encoding)
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(f"{self._path} has a line of over {MAX_LINE:,} characters")
                yield line.removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"{self.encoding!r} is no encoding: try utf-8 or cp1252") from None
        except UnicodeError:
            raise InputError(f"{self._path} is not all {self.encoding}: {_AS_UTF_8}") from None


def read_list(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    return list(TextList(path).rows(required, optional))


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


def _read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size  # 0 for a pipe
        with path.open("rb") as file:
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
        if max(size, len(data)) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a list")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook: save it as CSV")
    return data


def _encoding_of(data: bytes, path: Path) -> str:
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        data,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * _ODDS.get(guess["encoding"], 1))
    if not best["encoding"]:
        raise InputError(f"{path} is not text: {_AS_UTF_8}")
    return best["encoding"]


def _find_header(
    top: Sequence[str], required: Sequence[str], optional: Sequence[str]
) -> tuple[str, int, list[str]] | None:
    """The separator, line and names of the first row that has most of the columns wanted."""
    candidates = [
        (separator, line, _names(next(csv.reader([row], delimiter=separator), [])))
        for line, row in enumerate(top, 1)
        for separator in SEPARATORS
    ]
    headers = (header for header in candidates if set(required) <= set(header[2]))
    return max(headers, key=lambda h: (len({*optional} & {*h[2]}), len(h[2])), default=None)


def _rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any("\0" in cell for cell in cells):
                raise csv.Error("this is not text")
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _is_again(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a row repeats the header. Its first cell nearly always settles that."""
    return _names(cells[:1]) == header[:1] and _names(cells) == header


def _names(cells: Iterable[str]) -> list[str]:
    plain = (re.sub(r"[\W_]", "", cell.casefold()) for cell in cells)
    return [_ALIASES.get(name, name) for name in plain]


def listed_file(list_path: Path, name: str) -> Path:
    """A file named in a list: absolute, or relative to the list, with either kind of slash."""
    exact = list_path.parent / name
    return (
        exact if "\\" not in name or exact.exists() else list_path.parent / name.replace("\\", "/")
    )
