"""The arguments and options that several commands take, and what their values mean."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.verification.sources import Reader

Id = Annotated[
    str, typer.Argument(metavar="ID", help="The customer's ID, such as 007 or ann@example.com.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object on each line.")]
EngineName = Annotated[
    str | None, typer.Option(metavar="NAME", help="aligned, fused, furui, rosenberg or your own.")
]
Strictness = Annotated[str | None, typer.Option(help="lenient, standard or strict.")]
Threshold = Annotated[
    float | None, typer.Option(metavar="NUMBER", help="The score that is needed to be accepted.")
]
Zone = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A time zone such as Europe/Madrid. Default: the local one."),
]
ListOut = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write to this file. For a workbook, end it in .xlsx."),
]
Channel = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="The caller's channel, if a recording has two sides."),
]
Raw = Annotated[
    str | None,
    typer.Option(
        metavar="ENCODING",
        help="How to read files that have no header, such as ulaw or s16le:16000.",
    ),
]
Limit = Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")]
FalseAccepts = Annotated[
    float,
    typer.Option(metavar="PERCENT", help="The share of strangers that the threshold may let in."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The seed for every random choice.")]

DIGITS_AND_FILE = re.compile(r"\d+=.")


def reader(channel: int | None, raw: str | None) -> Reader:
    from voiceline.ivr.verification.sources import samples_of

    return partial(samples_of, channel=channel, raw=raw)


def string_and_file(word: str) -> tuple[str, Path]:
    if not DIGITS_AND_FILE.match(word):
        raise InputError(f"--digits takes the digits and their file, as 38160=FILE, not {word!r}")
    digits, _, file = word.partition("=")
    return digits, Path(file).expanduser()


def as_fraction(false_accepts: float) -> float:
    if not 0 < false_accepts < 100:
        raise InputError(f"--false-accepts is a percentage between 0 and 100, not {false_accepts}")
    return false_accepts / 100
