"""How commands print, and how they write files."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.store.calls import Verdict

PICTURES = ".png", ".svg", ".pdf"

ListWriter = Callable[[Sequence[str], Iterable[Iterable[object]]], object]


def print_json(*values: object) -> None:
    print("\n".join(map(json.dumps, values)), flush=True)


def print_verdict(verdict: Verdict, as_json: bool, **about: str) -> None:
    if as_json:
        print_json(about | verdict.as_json())
        return
    words = (
        f"{verdict.customer or 'no ID'}: {verdict.decision} ({verdict.reason.replace('_', ' ')})"
    )
    if verdict.score is not None:
        words += f", score {verdict.score:.2f}, threshold {verdict.threshold:.2f}"
    print(*map(shown, about.values()), words, sep=": ", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Plain columns: quick for any number of rows, and never cut to fit the terminal."""
    table = [list(header), *([shown(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))


def shown(value: object) -> str:
    """A value for the terminal, in which users' text cannot act as control codes."""
    match value:
        case None:
            return "-"
        case datetime():
            return value.astimezone().isoformat(" ", "seconds")[:19]
        case float():
            return f"{value:.2f}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's stderr, moved by calling with the work done and the total."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def output_file(path: Path) -> Iterator[TextIO]:
    with _output_bytes(path) as file:
        yield (text := io.StringIO())
        file.write(text.getvalue().encode())


@contextmanager
def _output_bytes(path: Path) -> Iterator[BinaryIO]:
    """A file that is replaced only once all of it is ready, so that an error loses nothing."""
    from voiceline.store.files import replacing

    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: it is a folder, or its folder does not exist")
    if open_home().holds(path):
        raise InputError(f"cannot write {path}: it is part of the home")
    yield (data := io.BytesIO())
    is_stream = path.exists() and not path.is_file()
    with writing(path), nullcontext(path) if is_stream else replacing(path) as target:
        target.write_bytes(data.getvalue())


def output(path: Path | None) -> AbstractContextManager[TextIO]:
    return output_file(path) if path else nullcontext(sys.stdout)


@contextmanager
def list_output(path: Path | None) -> Iterator[ListWriter]:
    """Writes a header and rows: as a workbook if the path ends in .xlsx, and else as CSV."""
    from voiceline.ivr.lists import write_list

    suffix = path.suffix.lower() if path else ""
    if suffix in (".ods", ".xls"):
        raise InputError(f"cannot write {path}: name it .xlsx for a workbook, or .csv")
    if path and suffix == ".xlsx":
        from voiceline.ivr.lists.sheet import as_workbook

        with _output_bytes(path) as book:
            yield lambda header, rows: book.write(as_workbook(header, rows))
    else:
        with output(path) as file:
            yield partial(write_list, file)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
