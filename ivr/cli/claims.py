"""The commands that work on recordings."""

import sys
from collections.abc import Sequence
from getpass import getpass
from operator import attrgetter
from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli import FAULT, NOT_ACCEPTED, complain
from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import (
    DIGITS_AND_FILE,
    Channel,
    EngineName,
    Id,
    Json,
    Raw,
    Strictness,
    Threshold,
    string_and_file,
)
from voiceline.ivr.cli.output import output_file, print_json, print_verdict, progress, shown
from voiceline.ivr.errors import InputError
from voiceline.ivr.outcome import Factor, Reason

File = Annotated[Path, typer.Argument(metavar="FILE", readable=False)]
Pin = Annotated[bool, typer.Option("--pin", help="Ask for the PIN, or read it from stdin.")]

_CHALLENGE = "Run `voiceline challenge {id}`, then give new takes, with those digits as --digits."
_ADVICE = {
    Reason.DIGITS_REQUIRED: _CHALLENGE,
    Reason.NO_CHALLENGE: _CHALLENGE,
    Reason.PIN_REQUIRED: "They have a PIN. Try again with --pin and new takes.",
    Reason.NO_DIGITS: "This customer enrolled without digits, so those could not be checked.",
    Reason.NO_PIN: "This customer has no PIN to check. Enrol them again, with --replace --pin.",
}


def enrol(
    id: Id,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False)],
    digits: Annotated[
        list[str] | None,
        typer.Option(
            metavar="38160=FILE", help="Five digits and their recording. Give six of these."
        ),
    ] = None,
    pin: Pin = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace any voiceprint that they have.")
    ] = False,
    engine: EngineName = None,
    channel: Channel = None,
    raw: Raw = None,
) -> None:
    """Enrol a customer from recordings. Give three or more of the phrase. A new ID is added."""
    from voiceline.ivr.verification.verifier import Verifier

    # All six strings may follow one --digits, and then the parser takes five of them for files.
    loose = [
        file for file in files if digits and DIGITS_AND_FILE.match(str(file)) and not file.exists()
    ]
    files = [file for file in files if file not in loose]
    strings = [string_and_file(word) for word in (*(digits or ()), *map(str, loose))]
    with open_home(engine=engine) as home:
        is_new = Verifier(home).enrol(
            id,
            files,
            digits=strings,
            pin=_read_pin(pin, files),
            channel=channel,
            raw=raw,
            replace=replace,
            actor=actor(),
        )
    also = f" and {len(strings)} strings of digits" if strings else ""
    print(f"{id}: enrolled from {len(files)} takes{also}")
    if is_new:
        print(f"There was no customer {id}, so they were added.", file=sys.stderr)


def challenge(id: Id, json: Json = False) -> None:
    """Print five digits for a customer to say. They are good for one try within two minutes."""
    from voiceline.ivr.ids import checked_id
    from voiceline.ivr.verification.challenges import open_challenge

    with open_home() as home:
        digits = open_challenge(home, checked_id(id), "command")
    if json:
        print_json({"digits": digits})
    else:
        print(digits)


def verify(
    id: Id,
    file: File,
    second: Annotated[
        Path | None,
        typer.Argument(
            help="A spare take, used if the first is doubtful or unusable.", readable=False
        ),
    ] = None,
    digits: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A recording of the digits that `challenge` printed.",
            readable=False,
        ),
    ] = None,
    pin: Pin = False,
    channel: Channel = None,
    raw: Raw = None,
    json: Json = False,
) -> None:
    """Verify a recording of a customer. It counts as a real call, and is logged."""
    from voiceline.ivr.verification.verifier import Verifier

    if digits and DIGITS_AND_FILE.match(str(digits)) and not digits.exists():
        raise InputError(
            f"verify takes just the file, as --digits {string_and_file(str(digits))[1]}: "
            "it knows the digits from `voiceline challenge`"
        )
    with open_home() as home:
        verdict = Verifier(home).verify(
            id,
            file,
            second,
            digits=digits,
            pin=_read_pin(pin, [file, second]),
            channel=channel,
            raw=raw,
            line="command",
        )
    print_verdict(verdict, json)
    if verdict.unusable:
        name = shown(digits if verdict.unusable == Factor.DIGITS else second or file)
        rest = " Keep the other file, and do not ask for a new challenge." if digits else ""
        print(f"{name} is unusable: record it again.{rest}", file=sys.stderr)
    elif advice := _ADVICE.get(Reason(verdict.reason)):
        is_spent = digits and verdict.reason == Reason.PIN_REQUIRED
        print(advice.format(id=id) + " Ask for a new challenge." * bool(is_spent), file=sys.stderr)
    raise typer.Exit(0 if verdict.accepted else NOT_ACCEPTED)


def _read_pin(wanted: bool, files: Sequence[Path | None]) -> str | None:
    """The PIN is never an argument, since other users and the shell's history would see it."""
    if not wanted:
        return None
    if any(file and str(file).isdigit() and not file.exists() for file in files):
        raise InputError("--pin takes no value: it asks for the PIN, or reads standard input")
    return getpass("PIN: ") if sys.stdin.isatty() else sys.stdin.readline().strip()


def replay(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE_FOLDER_OR_LIST...", readable=False)],
    customer: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The ID to check against, in place of any keys."),
    ] = None,
    channel: Channel = None,
    raw: Raw = None,
    menu: Annotated[
        bool,
        typer.Option("--menu", help="The first key in each recording chose a language."),
    ] = False,
    json: Json = False,
) -> None:
    """Show the verdicts that recorded calls would get. Nothing is changed."""
    from voiceline.ivr.replay import driver as replaying

    status = 0
    with open_home() as home:
        for path, id in list(replaying.listed_calls(paths, customer)):
            try:
                verdict = replaying.replay(
                    home, path, customer=id, channel=channel, raw=raw, menu=menu
                )
            except InputError as error:
                status = max(status, complain(error))
                continue
            print_verdict(verdict, json, file=str(path))
            if verdict.reason == "fault":
                status = FAULT
    raise typer.Exit(status)


def score(
    enrol: Annotated[
        Path, typer.Option(help="CSV of takes to enrol from: customer, file and perhaps digits.")
    ],
    trials: Annotated[Path, typer.Option(help="CSV of takes to score, with the same columns.")],
    out: Annotated[Path, typer.Option(help="Where to write each trial's score and decision.")],
    engine: EngineName = None,
    strictness: Strictness = None,
    threshold: Threshold = None,
    channel: Channel = None,
    raw: Raw = None,
) -> None:
    """Score a list of trials for a benchmark. The store is not used."""
    from voiceline.ivr.evaluation.blind import score_lists
    from voiceline.ivr.lists import write_list

    settings = open_home(engine=engine, strictness=strictness, threshold=threshold).settings
    if out.exists() and any(path.exists() and out.samefile(path) for path in (enrol, trials)):
        raise InputError(f"{out} is one of the lists: name another file for the scores")
    with output_file(out) as file, progress("Scoring") as advance:
        answers = score_lists(enrol, trials, settings, advance, channel=channel, raw=raw)
        of_digits = any(trial.digits for trial in answers)
        if threshold is not None and of_digits:
            raise InputError("--threshold is for the phrase: set threshold = { digits = NUMBER }")
        asked = ("customer", "file", "digits") if of_digits else ("customer", "file")
        columns = *asked, "score", "decision"
        write_list(file, columns, map(attrgetter(*columns), answers))


def dtmf(file: File, channel: Channel = None, raw: Raw = None) -> None:
    """Print the keys in a recording, on one line."""
    from voiceline.ivr.replay.sides import read_keys

    _, presses = read_keys(file, channel, raw)
    print("".join(press.key for press in presses))
