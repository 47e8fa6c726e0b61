"""The command that reruns the papers."""

from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.options import Channel, Raw, reader
from voiceline.ivr.cli.output import progress, writing


def experiments(
    corpus: Annotated[
        Path,
        typer.Argument(
            metavar="CORPUS",
            help="Takes of one phrase: a folder for each speaker, speaker-take files, or a list.",
            readable=False,
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where to write the tables and plots.")
    ],
    over_line: Annotated[
        bool,
        typer.Option("--over-line", help="Send studio takes over a simulated telephone line."),
    ] = False,
    channel: Channel = None,
    raw: Raw = None,
) -> None:
    """Rerun the experiments of the three original papers."""
    from voiceline.ivr.evaluation.experiments import rerun

    with writing(out), progress("Experimenting") as advance:
        print(
            rerun(corpus, out, over_line=over_line, reader=reader(channel, raw), progress=advance)
        )
