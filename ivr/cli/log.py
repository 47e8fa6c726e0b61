"""The commands that read the logs."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Json, Limit, ListOut, Zone
from voiceline.ivr.cli.output import list_output, print_json, print_table, shown, writing
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.admin.calls import Report

Customer = Annotated[str | None, typer.Option(metavar="ID", help="Only this customer's calls.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a program.")]
When = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="A whole day, such as 2027-06-30, or '2027-06-30 18:00'."),
]

LATEST = 20


def calls(
    customer: Customer = None,
    caller: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="Only the calls from this number.")
    ] = None,
    decision: Annotated[
        str | None, typer.Option(help="Only this decision, such as accept.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option(help="Only this reason, such as outside_hours.")
    ] = None,
    line: Annotated[str | None, typer.Option(help="Only this line, such as sip or kiosk.")] = None,
    since: When = None,
    until: When = None,
    zone: Zone = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**9,
            help="The most calls to show. Default: 20, or all with --since, --csv or --out.",
        ),
    ] = None,
    csv: Csv = False,
    out: ListOut = None,
    json: Json = False,
) -> None:
    """Show the call log, newest first."""
    from voiceline.ivr.admin.calls import COLUMNS, Calls
    from voiceline.ivr.times.moments import zone_named

    _check_one_form(csv or bool(out), json)
    filters: dict[str, Any] = {"customer": customer, "decision": decision, "reason": reason}
    filters |= {"caller": caller, "line": line, "since": since, "until": until, "zone": zone}
    with open_home() as home:
        log = Calls(home, actor())
        if csv or out:
            with list_output(out) as write:
                write(COLUMNS, chain.from_iterable(log.export(limit, **filters)))
            return
        limit = limit or (None if since else LATEST)
        if json:
            for page in log.pages(limit, **filters):
                print_json(*(verdict.as_json() for verdict in page))
            return
        found = log.search(**filters, limit=limit)
        names = log.names(found)
    where = zone_named(zone)
    rows = (
        (f"{v.at.astimezone(where):%F %T}", v.line, v.customer, v.decision, v.reason, v.score, name)
        for v, name in zip(found, names, strict=True)
    )
    print_table(("Time", "Line", "Customer", "Decision", "Reason", "Score", "Name"), rows)


def report(
    day: Annotated[
        str | None, typer.Argument(help="A date such as 2027-06-30. Default: today.")
    ] = None,
    week: Annotated[
        bool, typer.Option("--week", help="Cover that day's week, from Monday.")
    ] = False,
    zone: Zone = None,
    csv: Csv = False,
    out: ListOut = None,
    json: Json = False,
) -> None:
    """Show who was accepted and who failed in a day or a week."""
    from voiceline.ivr.admin.calls import Calls
    from voiceline.store.traffic import Visits

    _check_one_form(csv or bool(out), json)
    with open_home() as home:
        log = Calls(home, actor())
        made = (log.export_report if csv or out else log.report)(day, week=week, zone=zone)
    if json:
        print_json(made.as_json())
    elif csv or out:
        with list_output(out) as write:
            write(Visits._fields, made.rows())
    else:
        _print_report(made, week)


def _print_report(made: Report, week: bool) -> None:
    counts = ", ".join(f"{count} {decision}" for decision, count in made.decisions.items())
    period = f"{'The week from ' if week else ''}{made.start:%A %F} ({made.start:%Z})"
    print(f"{period}: {counts or 'no calls'}")
    clock = "%a %H:%M" if week else "%H:%M"
    for title, part in made.parts.items():
        if part:
            print(f"\n{title.capitalize()}")
            why = ["Why"] if part is made.failed else []
            rows = (
                [v.customer, v.name, v.calls, f"{v.first:{clock}}", f"{v.last:{clock}}"]
                + [v.reason.replace("_", " ")] * len(why)
                for v in part
            )
            print_table(("ID", "Name", "Calls", "First", "Last", *why), rows)
    print(f"\n{made.uptake}")


def who(call: Annotated[str, typer.Argument(help="The call's ID.")], json: Json = False) -> None:
    """Show whom a call verified. It must have begun in the last 15 minutes."""
    from voiceline.ivr.admin.calls import Calls

    with open_home() as home:
        verified = Calls(home).who(call)
    if json:
        print_json(verified._asdict())
    else:
        print(f"{verified.customer} {shown(verified.name)}".strip())


def _check_one_form(csv: bool, json: bool) -> None:
    if csv and json:
        raise InputError("--json does not go with --csv or --out")


def recordings(
    folder: Path,
    customer: Customer = None,
    takes: Annotated[
        bool, typer.Option("--takes", help="Write a file for each take, not for each call.")
    ] = False,
) -> None:
    """Decrypt the recordings of calls into a folder."""
    from voiceline.ivr.replay.takes import take_files
    from voiceline.store import audit, recordings

    with open_home() as home:
        with home.store.writing() as tx:
            audit.note(tx, actor(), "export recordings", customer or "")
        with home.store.reading(long=True) as tx, writing(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for serial, call in recordings.each(tx, customer):
                for ending, wav in take_files(call) if takes else [("", call)]:
                    path = folder / f"call-{serial:06}{ending}.wav"
                    path.touch(0o600)
                    path.write_bytes(wav)
                    print(path)


def audit(limit: Limit = 20) -> None:
    """Show what operators have done, newest first."""
    from voiceline.store import audit

    with open_home() as home, home.store.reading() as tx:
        rows = [action[1:] for action in audit.recent(tx, limit)]
    print_table(("Time", "Who", "Action", "Subject"), rows)
