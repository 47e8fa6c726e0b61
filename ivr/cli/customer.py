"""`voiceline customer`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Id, Json, ListOut, Zone
from voiceline.ivr.cli.output import list_output, output, print_json, print_table, shown
from voiceline.ivr.cli.staff import RELEASING, import_list
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.admin.customers import Customers
    from voiceline.store.customers import Code

app = typer.Typer(name="customer", help="Add, change, suspend and remove customers.")

AnyId = Annotated[str | None, typer.Argument(metavar="[ID]")]
Group = Annotated[
    str | None, typer.Option(metavar="NAME", help="The group whose hours apply, or none.")
]
Ends = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="Their last day, such as 2027-06-30, or a time, or none."),
]
Hours = Annotated[
    str | None,
    typer.Option(help="Such as 'mon-fri 08:00-18:00 Europe/Madrid', or always, or none."),
]

_OBSTACLES = {
    "held": ", but not while their ID is held: `customer confirm` or `customer reset` ends that",
    "suspended": ", but not while they are suspended: `customer resume` ends that",
    "ended": ", but only if you move their end date, which has passed",
    "locked": ", but not while they are locked out: `customer unlock` ends that",
}
_STILL = {
    "held": ", but their ID is held",
    "suspended": ", but they are suspended",
    "ended": ", but their end date has passed",
}


@contextmanager
def _customers() -> Iterator[Customers]:
    from voiceline.ivr.admin.customers import Customers

    with open_home() as home:
        yield Customers(home, actor())


def _print_code(customers: Customers, id: str, code: Code) -> None:
    until, obstacle = shown(code.expires_at), _OBSTACLES.get(customers.describe(id)["status"], "")
    print(code.digits)
    print(f"Customer {id} can enrol with that code until {until}{obstacle}.", file=sys.stderr)


def _print_lifted(customers: Customers, id: str, done: str) -> None:
    print(f"{id}: {done}{_STILL.get(customers.describe(id)['status'], '')}")


@app.command()
def add(
    id: Id,
    name: str = "",
    note: str = "",
    email: str | None = None,
    group: Group = None,
    ends: Ends = None,
    hours: Hours = None,
    zone: Zone = None,
) -> None:
    """Add a customer, and print their one-time enrolment code."""
    with _customers() as customers:
        code = customers.add(
            id, name, note, email=email, group=group, ends=ends, hours=hours, zone=zone
        )
        _print_code(customers, id, code)


@app.command()
def edit(
    id: Id,
    name: str | None = None,
    note: str | None = None,
    email: str | None = None,
    group: Group = None,
    ends: Ends = None,
    hours: Hours = None,
    zone: Zone = None,
    as_json: Json = False,
) -> None:
    """Change a customer's name, note, email, group, end date or hours."""
    with _customers() as customers:
        customers.edit(
            id, name=name, note=note, email=email, group=group, ends=ends, hours=hours, zone=zone
        )
    show(id, as_json)


@app.command()
def suspend(id: Id) -> None:
    """Refuse a customer until they are resumed. Their voiceprint stays."""
    with _customers() as customers:
        customers.suspend(id)
    print(f"{id}: suspended")


@app.command()
def resume(id: Id) -> None:
    """End a suspension."""
    with _customers() as customers:
        customers.resume(id)
        _print_lifted(customers, id, "resumed")


@app.command()
def exempt(id: Id, why: Annotated[str, typer.Argument(metavar="declined|unable|none")]) -> None:
    """Excuse someone from using their voice. `declined` erases their voiceprint."""
    with _customers() as customers:
        customers.exempt(id, why)
        print(f"{id}: {customers.describe(id)['status']}")


@app.command()
def confirm(id: Id) -> None:
    """Say that the new name on a held ID is the same person. `reset` says that it is not."""
    with _customers() as customers:
        customers.confirm(id)
        _print_lifted(customers, id, "confirmed")


@app.command("list")
def list_(
    words: Annotated[
        list[str] | None, typer.Argument(help="Words to find in the ID, name, note or email.")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Only its members.")] = None,
    as_json: Json = False,
) -> None:
    """List customers."""
    from voiceline.ivr.admin.customers import Customers, describe, enrolled_with, status_of

    with open_home() as home:
        found = Customers(home).search(" ".join(words or ()), group=group)
    if as_json:
        for customer in found:
            print_json(describe(customer, home))
        return
    rows = (
        (
            c.id,
            status_of(c, home),
            enrolled_with(c, home),
            c.failures,
            c.accepted_at,
            c.group,
            c.name,
        )
        for c in found
    )
    print_table(("ID", "Status", "Factors", "Failures", "Last accepted", "Group", "Name"), rows)


@app.command()
def show(id: Id, as_json: Json = False) -> None:
    """Show one customer."""
    with _customers() as customers:
        fields = customers.describe(id)
    if as_json:
        print_json(fields)
        return
    for name, value in fields.items():
        print(f"{name.replace('_', ' '):16} {shown(value)}".rstrip())
    if fields["status"] == "held":
        print(f"A list changed the name on this ID. {RELEASING}", file=sys.stderr)


@app.command()
def code(
    id: AnyId = None,
    everyone: Annotated[
        bool, typer.Option("--all", help="List a code for everyone who has yet to enrol.")
    ] = False,
    days: Annotated[
        float | None, typer.Option(help="How long a code lasts. Default: the setting code_hours.")
    ] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="With --all, replace codes that are still good.")
    ] = False,
    out: ListOut = None,
    as_json: Json = False,
) -> None:
    """Print a new enrolment code. Any voiceprint stays until the code is used."""
    from voiceline.ivr.admin.codes import Invitation

    if everyone == (id is not None) or (not everyone and (out or as_json)):
        raise InputError("give either an ID or --all; --out and --json go with --all")
    if id is not None:
        with _customers() as customers:
            _print_code(customers, id, customers.new_code(id, days))
        return

    def invite() -> list[Invitation]:
        with _customers() as customers:
            return customers.invite_all(days, renew=renew)

    # The output is checked first, so that no code is renewed and then lost.
    if as_json:
        with output(out) as file:
            rows = invite()
            file.writelines(f"{json.dumps(row.as_json())}\n" for row in rows)
    else:
        with list_output(out) as write:
            rows = invite()
            for_letter = bool(out and out.suffix.lower() == ".xlsx")
            write(Invitation._fields, (row.as_row(for_letter=for_letter) for row in rows))
    print(f"Customers who can enrol with these codes: {len(rows)}.", file=sys.stderr)


@app.command()
def unlock(id: Id) -> None:
    """End a lock-out."""
    with _customers() as customers:
        customers.unlock(id)
    print(f"{id}: unlocked")


@app.command()
def reset(id: Id) -> None:
    """Erase a voiceprint, digits and PIN, and print a new code. A held ID goes to its new name."""
    with _customers() as customers:
        _print_code(customers, id, customers.reset(id))


@app.command()
def delete(
    id: Id, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False
) -> None:
    """Remove a customer and everything kept of their voice. On a terminal, it asks first."""
    with _customers() as customers:
        if not yes and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
            who = f"{id} {shown(customers.show(id).name)}".strip()
            if not typer.confirm(f"Delete customer {who} and their voiceprint for good?", err=True):
                raise InputError(f"customer {id} was not deleted")
        customers.delete(id)
    print(f"{id}: deleted")


app.command("import")(import_list)


@app.command()
def export(id: AnyId = None, out: ListOut = None) -> None:
    """Export the list as CSV, or one customer's data as JSON."""
    from voiceline.ivr.admin.customers import Person

    with _customers() as customers:
        if id is None:
            with list_output(out) as write:
                write(Person._fields, customers.export_list())
        else:
            with output(out) as file:
                print(json.dumps(customers.export(id)), file=file)
