"""`voiceline customer import`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Json, Zone
from voiceline.ivr.cli.output import print_json, shown

if TYPE_CHECKING:
    from voiceline.ivr.admin.importing import Changes

RELEASING = "Run `customer confirm ID` if it is the same person, or `customer reset ID` if not."


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def _column(help: str) -> Any:
    return typer.Option(metavar="TITLE", help=help)


def import_list(
    file: Annotated[Path, typer.Argument(readable=False, help="A CSV, .xlsx, .ods or .xls file.")],
    update: Annotated[bool, _flag("--update", "Also change existing customers to match.")] = False,
    suspend_missing: Annotated[
        bool, _flag("--suspend-missing", "Suspend those not listed, and resume those who are back.")
    ] = False,
    max_suspended: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="The most to suspend. Default: a fifth of the customers."
        ),
    ] = None,
    dry_run: Annotated[bool, _flag("--dry-run", "Show the changes, and make none.")] = False,
    id_column: Annotated[str | None, _column("The column of IDs. Default: id.")] = None,
    name_column: Annotated[
        list[str] | None, _column("The column of names. Repeat it to join several.")
    ] = None,
    note_column: Annotated[str | None, _column("The column of notes. Default: note.")] = None,
    group_column: Annotated[str | None, _column("The column of groups.")] = None,
    ends_column: Annotated[str | None, _column("The column of last days.")] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read dates such as 01/02/2027.")
    ] = None,
    id_digits: Annotated[
        int | None, typer.Option(metavar="N", help="Pad IDs to N digits with leading zeros.")
    ] = None,
    zone: Zone = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which sheet of a workbook to read.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as utf-8 or cp1252. Default: detect it."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add or update customers from a list. If anything is wrong, nothing changes."""
    from msgspec import to_builtins

    from voiceline.ivr.admin.customers import Customers

    with open_home() as home:
        changes = Customers(home, actor()).import_list(
            file,
            update=update,
            suspend_missing=suspend_missing,
            max_suspended=max_suspended,
            dry_run=dry_run,
            id_column=id_column,
            name_columns=name_column or (),
            note_column=note_column,
            group_column=group_column,
            ends_column=ends_column,
            date_order=date_order,
            id_digits=id_digits,
            zone=zone,
            sheet=sheet,
            encoding=encoding,
        )
    if as_json:
        print_json(to_builtins(changes))
    elif update or dry_run:
        print("\n".join([*_each(changes, zone), changes.summary()]))
    else:
        print(f"imported {len(changes.added)} customer{'' if len(changes.added) == 1 else 's'}")
    print(f"The list was read as {shown(changes.read_as)}.", file=sys.stderr)
    if unused := ", ".join(map(shown, changes.unused_columns)):
        print(f"These columns were not used: {unused}.", file=sys.stderr)
    if changes.held:
        print(f"Nobody gets in under a held ID. {RELEASING}", file=sys.stderr)
    if dry_run:
        print("That was a dry run, so nothing has changed.", file=sys.stderr)


def _each(changes: Changes, zone: str | None) -> Iterator[str]:
    from voiceline.ivr.times.moments import zone_named

    def local(value: object) -> str:
        if isinstance(value, datetime):
            return f"{value.astimezone(zone_named(zone)):%F %R %Z}"
        return shown(value)

    for id, fields in changes.changed.items():
        for field, (old, new) in fields.items():
            yield f"{id}: {field.replace('_', ' ')}: {local(old or None)} -> {local(new)}"
    for what, ids in {
        "added": changes.added,
        "suspended": changes.suspended,
        "resumed": changes.resumed,
        "listed, but stays suspended": changes.still_suspended,
        "not listed": changes.missing,
        "renamed, so their enrolment code is withdrawn": changes.codes_withdrawn,
        "held, because it was enrolled under another name": changes.held,
    }.items():
        yield from (f"{id}: {what}" for id in ids)
