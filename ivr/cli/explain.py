"""The command that shows why a take gets its verdict."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Channel, Json, Raw, Strictness, string_and_file
from voiceline.ivr.cli.output import output_file, print_json, shown
from voiceline.ivr.errors import InputError


def explain(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[ID] FILE", help="A take, or a recorded call, which needs no ID."),
    ],
    digits: Annotated[
        str | None,
        typer.Option(metavar="38160=FILE", help="The digits that were asked for, and the answer."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the page.")] = Path(
        "explanation.html"
    ),
    strictness: Strictness = None,
    channel: Channel = None,
    raw: Raw = None,
    json: Json = False,
) -> None:
    """Explain why a take or a call gets its verdict. Nothing is changed."""
    from voiceline.ivr.evaluation import explanation

    if len(words) > 2:
        raise InputError("explain takes an ID and one file, or one recorded call")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} should end in .html")
    id, answer = words[0] if words[1:] else None, string_and_file(digits) if digits else None
    with output_file(out) as page, open_home(strictness=strictness) as home:
        found = explanation.explain(home, id, words[-1], digits=answer, channel=channel, raw=raw)
        page.write(found.as_html())
    if json:
        print_json(found.as_json())
    else:
        score, threshold = found.outcome.score, found.outcome.threshold
        scored = "" if score is None else f" Score {shown(score)}, threshold {shown(threshold)}."
        print(f"{found.customer}: {found.sentence}{scored}", *found.notes, sep="\n")
    print("Wrote", shown(out), file=sys.stderr)
