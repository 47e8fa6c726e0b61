"""The commands that work on recordings."""

from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli import FAULT, NOT_ACCEPTED, complain
from voiceline.ivr.cli.common import (
    EngineName,
    Id,
    Json,
    actor,
    open_home,
    output_file,
    print_verdict,
    progress,
)
from voiceline.ivr.errors import InputError

File = Annotated[Path, typer.Argument(metavar="FILE", readable=False)]


def enrol(
    id: Id,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False)],
    replace: Annotated[bool, typer.Option("--replace", help="Replace a voiceprint.")] = False,
    engine: EngineName = None,
) -> None:
    """Enrol from three or more files, adding the customer if new."""
    from voiceline.ivr.verification.verifier import Verifier

    with open_home(engine=engine) as home:
        Verifier(home).enrol(id, files, replace=replace, actor=actor())
    print(f"{id}: enrolled from {len(files)} takes")


def verify(
    id: Id,
    file: File,
    second: Annotated[
        Path | None,
        typer.Argument(help="Used if the first take is deferred or unusable.", readable=False),
    ] = None,
    json: Json = False,
) -> None:
    """Make one real claim: logged, counted and adapted to."""
    from voiceline.ivr.verification.verifier import Verifier

    with open_home() as home:
        verdict = Verifier(home).verify(id, file, second, line="command")
    print_verdict(verdict, json)
    raise typer.Exit(0 if verdict.accepted else NOT_ACCEPTED)


def replay(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE_OR_FOLDER...", readable=False)],
    json: Json = False,
) -> None:
    """Run recorded calls through the dialogue, changing nothing."""
    from voiceline.ivr.replay import driver as replaying

    status = 0
    with open_home() as home:
        for path in list(replaying.recordings_in(paths)):
            try:
                verdict = replaying.replay(home, path)
            except InputError as error:
                status = max(status, complain(error))
                continue
            print_verdict(verdict, json, file=str(path))
            if verdict.reason == "fault":
                status = FAULT
    raise typer.Exit(status)


def score(
    enrol: Annotated[Path, typer.Option(help="A list with the columns customer and file.")],
    trials: Annotated[Path, typer.Option(help="A list with the same columns.")],
    out: Annotated[Path, typer.Option(help="Gets customer, file, score and decision.")],
    engine: EngineName = None,
    strictness: Annotated[str | None, typer.Option(help="lenient, standard or strict.")] = None,
) -> None:
    """Answer a blind list of trials, leaving the store alone."""
    from voiceline.ivr.evaluation.blind import score_lists
    from voiceline.ivr.lists import write_list

    settings = open_home(engine=engine, strictness=strictness).settings
    if out.exists() and any(path.exists() and out.samefile(path) for path in (enrol, trials)):
        raise InputError(f"{out} is one of the lists: name another file for the scores")
    with output_file(out) as file, progress("Scoring") as advance:
        answers = score_lists(enrol, trials, settings, advance)
        rows = ((t.customer, t.file, t.outcome.score, t.outcome.decision) for t in answers)
        write_list(file, ("customer", "file", "score", "decision"), rows)


def dtmf(file: File) -> None:
    """Print the keys in a recording, on one line."""
    from voiceline.ivr.replay.sides import read_keys

    _, presses = read_keys(file)
    print("".join(press.key for press in presses))
