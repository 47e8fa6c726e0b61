"""`voiceline customer`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import (
    Id,
    Json,
    actor,
    open_home,
    output_file,
    print_json,
    print_table,
    shown,
)
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.admin.customers import Customers
    from voiceline.store.customers import Code

app = typer.Typer(help="Add, inspect and remove customers.", no_args_is_help=True)


@contextmanager
def _customers() -> Iterator[Customers]:
    from voiceline.ivr.admin.customers import Customers

    with open_home() as home:
        yield Customers(home, actor())


def _print_code(id: str, code: Code) -> None:
    print(code.digits)
    print(
        f"Customer {id} can enrol with that code until {shown(code.expires_at)}.", file=sys.stderr
    )


@app.command()
def add(id: Id, name: str = "", note: str = "") -> None:
    """Add a customer, and print their one-time enrolment code."""
    with _customers() as customers:
        _print_code(id, customers.add(id, name, note))


@app.command("list")
def list_(
    words: Annotated[str, typer.Argument(help="Only those with these words.")] = "",
    as_json: Json = False,
) -> None:
    """List customers."""
    from voiceline.ivr.admin.customers import describe, enrolled_with, status_of

    with _customers() as customers:
        found, now = customers.search(words), datetime.now(UTC)
    if as_json:
        for customer in found:
            print_json(describe(customer, now))
    else:
        rows = (
            (c.id, status_of(c, now), enrolled_with(c), c.failures, c.accepted_at, c.name)
            for c in found
        )
        print_table(("ID", "Status", "Factors", "Failures", "Last accepted", "Name"), rows)


@app.command()
def show(id: Id, as_json: Json = False) -> None:
    """Show one customer."""
    from voiceline.ivr.admin.customers import describe

    with _customers() as customers:
        fields = describe(customers.show(id), datetime.now(UTC))
    if as_json:
        print_json(fields)
        return
    for name, value in fields.items():
        print(f"{name.replace('_', ' '):16} {shown(value)}".rstrip())


@app.command()
def code(id: Id) -> None:
    """Print a new enrolment code, keeping any voiceprint until it is used."""
    with _customers() as customers:
        _print_code(id, customers.new_code(id))


@app.command()
def unlock(id: Id) -> None:
    """End a lock-out."""
    with _customers() as customers:
        customers.unlock(id)
    print(f"{id}: unlocked")


@app.command()
def reset(id: Id) -> None:
    """Erase a voiceprint, and print a code to enrol again."""
    with _customers() as customers:
        _print_code(id, customers.reset(id))


@app.command()
def delete(id: Id) -> None:
    """Remove a customer and everything kept of their voice."""
    with _customers() as customers:
        customers.delete(id)
    print(f"{id}: deleted")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(readable=False)],
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as utf-8 or cp1252; else detected.")
    ] = None,
) -> None:
    """Add all the customers of a list with the columns id, name and note, or none."""
    from voiceline.ivr.admin.customers import Person
    from voiceline.ivr.lists import TextList

    listed = TextList(file, encoding)
    rows = listed.rows(("customer",), ("name", "note"))
    with _customers() as customers:
        count = customers.add_all((row.where, Person(*row.cells.values())) for row in rows)
    if not count:
        raise InputError(f"{file} names no customers")
    print(f"imported {count} customers")
    print(f"The list was read as {listed.encoding}.", file=sys.stderr)


@app.command()
def export(
    id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    out: Annotated[Path | None, typer.Option(help="A file, else stdout.")] = None,
) -> None:
    """Write the list of customers as CSV, or all of one customer's data as JSON."""
    from voiceline.ivr.lists import write_list

    with _customers() as customers, output_file(out) if out else nullcontext(sys.stdout) as file:
        if id is None:
            write_list(file, ("id", "name", "note"), customers.export_list())
        else:
            print(json.dumps(customers.export(id)), file=file)
