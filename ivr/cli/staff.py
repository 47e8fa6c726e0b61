"""`voiceline customer import`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Json, Zone
from voiceline.ivr.cli.output import print_json, shown
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.admin.importing import Changes

RELEASING = "Run `customer confirm ID` if it is the same person, or `customer reset ID` if not."
_REPEATED = {"name_columns": "name_column", "active_statuses": "active_status"}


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
    one_off: Annotated[
        bool, _flag("--one-off", "Neither use nor change the options of the last import.")
    ] = False,
    id_column: Annotated[str | None, _column("The column of IDs. Default: id.")] = None,
    name_column: Annotated[
        list[str] | None, _column("The column of names. Repeat it to join several.")
    ] = None,
    note_column: Annotated[str | None, _column("The column of notes. Default: note.")] = None,
    email_column: Annotated[str | None, _column("The column of emails. Default: email.")] = None,
    status_column: Annotated[str | None, _column("The column that says who is active.")] = None,
    active_status: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A status that means active. Repeat it for several."),
    ] = None,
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
    """Add or update customers from a list. If anything is wrong, nothing changes.

    How to read the list is remembered for the next one. To drop an option, give it as none.
    """
    from msgspec import to_builtins

    from voiceline.ivr.admin.customers import Customers
    from voiceline.ivr.admin.problems import ListError

    given: dict[str, Any] = {
        "id_column": id_column,
        "name_columns": name_column,
        "note_column": note_column,
        "email_column": email_column,
        "status_column": status_column,
        "active_statuses": active_status,
        "group_column": group_column,
        "ends_column": ends_column,
        "date_order": date_order,
        "id_digits": id_digits,
        "zone": zone,
        "sheet": sheet,
        "encoding": encoding,
    }
    with open_home() as home:
        customers = Customers(home, actor())
        layout = _layout(given, {} if one_off else customers.last_import())
        try:
            changes = customers.import_list(
                file,
                update=update,
                suspend_missing=suspend_missing,
                max_suspended=max_suspended,
                dry_run=dry_run,
                remember=not one_off,
                **layout,
            )
        except ListError as error:
            if len(error.problems) == 1:
                raise
            print("\n".join(map(shown, error.problems)), file=sys.stderr)
            raise InputError(f"{file} has those errors, so nothing has changed") from None
    if as_json:
        print_json(to_builtins(changes))
    elif update or dry_run:
        print("\n".join([*_each(changes, layout.get("zone")), changes.summary()]))
    else:
        print(f"imported {len(changes.added)} customer{'' if len(changes.added) == 1 else 's'}")
    for row in changes.left_out:
        print(f"Left out, for want of an ID: {shown(row)}", file=sys.stderr)
    print(f"The list was read as {shown(changes.read_as)}.", file=sys.stderr)
    if unused := ", ".join(map(shown, changes.unused_columns)):
        print(f"These columns were not used: {unused}.", file=sys.stderr)
    if changes.held:
        print(f"Nobody gets in under a held ID. {RELEASING}", file=sys.stderr)
    if dry_run:
        print("That was a dry run, so nothing has changed.", file=sys.stderr)


def _layout(given: dict[str, Any], last: dict[str, Any]) -> dict[str, Any]:
    """The options that are given, over those of the last import."""
    kept = {name: last[name] for name in given if name in last and given[name] in (None, [])}
    if options := " ".join(
        f"--{_REPEATED.get(name, name).replace('_', '-')} {shlex.quote(str(each))}"
        for name, value in kept.items()
        for each in (value if name in _REPEATED else [value])
    ):
        print(f"As last time, unless you add --one-off: {shown(options)}", file=sys.stderr)
    return {name: it for name, it in (given | kept).items() if it not in (None, "none", ["none"])}


def _each(changes: Changes, zone: str | None) -> Iterator[str]:
    from voiceline.ivr.times.moments import last_day, zone_named

    def local(value: object) -> str:
        if not isinstance(value, datetime):
            return shown(value)
        end = last_day(value, zone_named(zone))
        return f"{end:%F %R %Z}" if isinstance(end, datetime) else f"end of {end}"

    def named(id: str) -> str:
        return f" ({shown(name)})" if (name := changes.names.get(id)) else ""

    for id, fields in changes.changed.items():
        for field, (old, new) in fields.items():
            change = f"{local(old or None)} -> {local(new)}"
            yield f"{id}: {field.replace('_', ' ')}: {change}{named(id)}"
    for what, ids in {
        "added": changes.added,
        "suspended": changes.suspended,
        "resumed": changes.resumed,
        "listed, but stays suspended": changes.still_suspended,
        "keeps the end date that an operator gave": changes.end_kept,
        "not listed": changes.missing,
        "renamed, so their enrolment code is withdrawn": changes.codes_withdrawn,
        "held, because it was enrolled or exempt under another name": changes.held,
    }.items():
        yield from (f"{id}: {what}{named(id)}" for id in ids)
