"""Lists as people and spreadsheets save them, and as we write them."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import TextIO

from voiceline.ivr.errors import InputError
from voiceline.ivr.lists.table import FORMULA, ListRow
from voiceline.ivr.lists.text import INNER_FORMULA, text_table
from voiceline.ivr.lists.workbook import MAX_BYTES, is_workbook


def read_list(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[ListRow]:
    """The named columns of every row of a text file. All values stay text."""
    if is_workbook(data := read_bytes(path)):
        raise InputError(f"{path} is a workbook: save it as CSV")
    return list(text_table(data, str(path), required, optional).rows(required, optional))


def read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size  # 0 for a pipe
        with path.open("rb") as file:
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
        if max(size, len(data)) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a list")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return data


def write_list(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV in which no text can be taken for a spreadsheet formula."""
    # Python's writer may quote only those line breaks that it ends rows with, so it keeps its CRLF.
    lines = SimpleNamespace(write=lambda line: file.write(line.removesuffix("\r\n") + "\n"))
    csv.writer(lines).writerows(map(protected, row) for row in chain([header], rows))


def protected(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "'" * bool(FORMULA.match(value)) + INNER_FORMULA.sub(r"\1'\2", value)


def listed_file(list_path: Path, name: str) -> Path:
    """A file named in a list: absolute, or relative to the list, with either kind of slash."""
    exact = list_path.parent / name
    return (
        exact if "\\" not in name or exact.exists() else list_path.parent / name.replace("\\", "/")
    )
