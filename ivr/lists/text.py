"""Lists in text files, with any encoding and separator."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from voiceline.ivr.errors import InputError
from voiceline.ivr.lists.table import MAX_TITLE_ROWS, Lines, NoHeaderError, Table, headers

MAX_LINE = 100_000
SEPARATORS = ",;\t|"

INNER_FORMULA = re.compile(r"""([;\t\r\n])([ "']*[=+\-@])""")
"""Where a formula would begin within a value, for a spreadsheet that splits at semicolons or tabs.

It would not heed the value's quotes either. We write an apostrophe there, and drop it on reading.
"""

_GUARDED = re.compile(r"""([;\t\r\n])'([ "']*[=+\-@])""")
_AS_UTF_8 = "save it as CSV in UTF-8"
_CLOSE = 0.7
"""A guess at the encoding that has this share of the best one's confidence may be the right one."""


class EncodingError(InputError):
    """The bytes do not settle what the text is."""


def text_table(
    data: bytes,
    name: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str | None = None,
) -> Table:
    """Its header is the first row that, with some separator, has most of the columns wanted."""
    encoding = _named(data, name, encoding) if encoding else _detected(data, name)
    top = [
        (separator, line, [cell.strip() for cell in next(csv.reader([text], delimiter=separator))])
        for line, text in enumerate(islice(_lines(data, name, encoding), MAX_TITLE_ROWS), 1)
        for separator in SEPARATORS
    ]
    found = [
        (header, separator)
        for separator, line, cells in top
        for header in headers([(line, cells)], required, optional)
    ]
    if not found:
        raise NoHeaderError(name, required, (cells for *_, cells in top))
    header, separator = max(found, key=lambda each: each[0].fit(optional))
    cells = _cells(_lines(data, name, encoding), separator, name)
    return Table(f"{name}, line", encoding, header, cells)


def _lines(data: bytes, name: str, encoding: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding)
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise InputError(f"{name} has a line of over {MAX_LINE:,} characters")
            yield line.removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding: try utf-8 or cp1252") from None
    except UnicodeError:
        raise EncodingError(f"{name} is not all {encoding}: {_AS_UTF_8}") from None


def _named(data: bytes, name: str, encoding: str) -> str:
    """Text in another encoding is hardly ever good UTF-8 by chance, but the reverse is common."""
    with suppress(LookupError, UnicodeError):
        if not (codecs.lookup(encoding).name.startswith("utf") or data.decode().isascii()):
            raise EncodingError(f"{name} is in utf-8, not {encoding}")
    return encoding


def _detected(data: bytes, name: str) -> str:
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        data,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    least = _CLOSE * guesses[0]["confidence"]
    close = [it["encoding"] for it in guesses if it["encoding"] and it["confidence"] >= least]
    if not close:
        raise InputError(f"{name} is not text: {_AS_UTF_8}")
    if close[1:]:
        _check_agreement(data, name, close)
    return close[0]


def _check_agreement(data: bytes, name: str, encodings: Sequence[str]) -> None:
    texts = [io.TextIOWrapper(io.BytesIO(data), each, "replace") for each in encodings]
    for number, lines in enumerate(zip(*texts, strict=False), 1):
        if len(set(lines)) == 1:
            continue
        for cells in zip(*(re.split(f"[{SEPARATORS}]", line) for line in lines), strict=False):
            readings = {cell: encodings[cells.index(cell)] for cell in cells}
            if len(readings) > 1:
                each = (f"{cell.strip()!r:.60} in {it}" for cell, it in readings.items())
                raise EncodingError(
                    f"{name}, line {number} reads {', or '.join(each)}: {_AS_UTF_8}"
                )


def _cells(lines: Iterable[str], separator: str, name: str) -> Lines:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if "\0" in (text := "".join(cells)):
                raise csv.Error("this is not text")
            if "'" in text:
                cells = [_GUARDED.sub(r"\1\2", cell) for cell in cells]
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}") from None
