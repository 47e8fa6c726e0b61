"""The command that shows why a take gets its verdict."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Channel, Json, Raw, Strictness, reader, string_and_file
from voiceline.ivr.cli.output import output_file, print_json, shown
from voiceline.ivr.errors import InputError, UnknownCustomerError
from voiceline.ivr.evaluation.splits import Method


def explain(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[ID] FILE", help="A take, or a recorded call, which needs no ID."),
    ],
    digits: Annotated[
        str | None,
        typer.Option(metavar="38160=FILE", help="The digits that were asked for, and the answer."),
    ] = None,
    evaluation: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Explain a trial in this CSV of evaluate's, given its customer and take.",
            readable=False,
        ),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="The trial's engine. Default: the first.")
    ] = None,
    method: Annotated[
        Method | None, typer.Option(help="The trial's method. Default: the first.")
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
    if evaluation and (digits or len(words) < 2):
        raise InputError("with --evaluation, give just the customer and the take of one row")
    if (engine or method) and not evaluation:
        raise InputError("--engine and --method choose a trial, so they need --evaluation")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} should end in .html")
    id, answer = words[0] if words[1:] else None, string_and_file(digits) if digits else None
    with output_file(out) as page, open_home(strictness=strictness) as home:
        if evaluation:
            from voiceline.ivr.evaluation.explanation.trial import explain_trial

            found = explain_trial(
                home,
                evaluation,
                words[0],
                words[1],
                reader(channel, raw),
                engine=engine,
                method=method,
                strictness=strictness,
            )
        else:
            try:
                found = explanation.explain(
                    home, id, words[-1], digits=answer, channel=channel, raw=raw
                )
            except UnknownCustomerError as error:
                advice = "For a speaker of evaluate, add --evaluation evaluation.csv"
                raise InputError(f"{error}. {advice}") from None
        page.write(found.as_html())
    if json:
        print_json(found.as_json())
    else:
        score, threshold = found.outcome.score, found.outcome.threshold
        scored = "" if score is None else f" Score {shown(score)}, threshold {shown(threshold)}."
        lines = f"{found.customer}: {found.sentence}{scored}", *found.notes
        print(*map(shown, lines), sep="\n")
    print("Wrote", shown(out), file=sys.stderr)
