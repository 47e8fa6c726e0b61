"""`voiceline demo`."""

from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import EngineName
from voiceline.ivr.cli.output import shown, writing
from voiceline.ivr.errors import InputError

COLOURS = {"service": "cyan", "caller": "yellow", "verifier": "magenta"}


def demo(
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save each call's audio here.")
    ] = None,
    engine: EngineName = None,
    recordings: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Only write recordings to try enrol with."),
    ] = None,
    say: Annotated[
        str | None,
        typer.Option(
            metavar="DIGITS", help="With --recordings: write a claim that answers this challenge."
        ),
    ] = None,
) -> None:
    """Watch simulated callers enrol and be verified."""
    if recordings and not save:
        from voiceline.ivr.demo.recordings import write_recordings

        with writing(recordings):
            print("Wrote", ", ".join(map(shown, write_recordings(recordings, say))))
    elif recordings or say is not None:
        raise InputError("--say needs --recordings, and that makes no calls for --save to keep")
    else:
        _show_calls(save, engine)


def _show_calls(save: Path | None, engine: str | None) -> None:
    from rich.console import Console
    from rich.table import Table

    from voiceline.dsp.engines import engine_named
    from voiceline.dsp.files import write_audio
    from voiceline.ivr.demo import perform
    from voiceline.ivr.settings import Settings, changed

    settings = changed(Settings(), engine=engine)
    if engine_named(settings.engine).needs_model:  # the one thing that it takes from the home
        settings = changed(settings, model=open_home().settings.model)
    if save:
        with writing(save):
            save.mkdir(parents=True, exist_ok=True)
    console = Console(highlight=False, markup=False)
    console.print(
        f"The voices are synthetic and the line is simulated. Every verdict comes from the real"
        f" engine, {settings.engine}."
    )
    for number, (name, title, call) in enumerate(perform(settings), 1):
        console.print(f"\n{number}. {title}", style="bold")
        table = Table(show_header=False, box=None, padding=(0, 0, 0, 3))
        for _, who, text in call.transcript:
            table.add_row(who, text, style=COLOURS[who])
        table.add_row("verdict", call.verdict.decision, style="bold")
        console.print(table)
        if save:
            path = save / f"{number}-{name}.wav"
            with writing(path):
                write_audio(path, call.sides.sum(axis=1))
            console.print(f"   saved as {path}")
