"""`voiceline sign-in` and `voiceline operator`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Json
from voiceline.ivr.cli.output import print_json, print_table, shown
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.home import Home

app = typer.Typer(name="operator", help="List and remove the people who use the console.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Owner = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The admin who owns a token or kiosk. Default: operator."),
]


def sign_in(
    name: Name = "operator",
    role: Annotated[
        str | None,
        typer.Option(help="agent or admin. Default: the role that they have, or else admin."),
    ] = None,
    kiosk: Annotated[bool, typer.Option("--kiosk", help="Make a link for a kiosk screen.")] = False,
    operator: Owner = None,
    web: Annotated[
        str | None,
        typer.Option(
            metavar="ADDR", help="The console's address. Default: that of the running service."
        ),
    ] = None,
) -> None:
    """Invite an operator: print a one-time link to the console."""
    from voiceline.ivr.admin.access import Access

    if role if kiosk else operator:
        raise InputError("--role is only for a person, and --operator only for --kiosk")
    with open_home() as home:
        link_to(home, "", web)  # a bad address is refused before anyone is added
        access = Access(home, actor())
        secret = access.add_kiosk_link(name, operator) if kiosk else access.invite(name, role)
        print(link_to(home, secret, web))


@app.command("list")
def list_(json: Json = False) -> None:
    """List the operators and their roles."""
    from voiceline.ivr.admin.operators import Operators

    with open_home() as home:
        operators = Operators(home)
        everyone = [(each, operators.signs_in_by(each)) for each in operators.everyone()]
    if not json:
        rows = ((o.name, o.role, way, o.signed_in_at, o.invited_by) for o, way in everyone)
        print_table(("Name", "Role", "Signs in by", "Last sign-in", "Invited by"), rows)
        return
    for each, way in everyone:
        fields = {"name": each.name, "role": each.role, "signs_in_by": way}
        last = each.signed_in_at and each.signed_in_at.isoformat(timespec="seconds")
        print_json(fields | {"invited_by": each.invited_by, "signed_in_at": last})


@app.command()
def remove(
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Even the last admin.")] = False,
) -> None:
    """Remove an operator, and end all their sign-ins, links and tokens."""
    from voiceline.ivr.admin.operators import LastAdminError, Operators, label_of

    with open_home() as home:
        operators = Operators(home, actor())
        name = operators.show(name).name
        invited = operators.invited_by(name)
        try:
            ended = operators.remove(name, force=force)
        except LastAdminError as error:
            raise InputError(f"{error}, or add --force") from None
    print(f"{shown(name)}: removed")
    for token in ended:
        print(f"{shown(label_of(token))}: ended")
    if invited:
        names = ", ".join(shown(each.name) for each in invited)
        print(f"They could have used the links of these, who remain: {names}", file=sys.stderr)
        print("Ask each to sign in again, and to change any password.", file=sys.stderr)


def link_to(home: Home, secret: str, web: str | None = None) -> str:
    from voiceline.ivr.settings import changed

    running = home.address_file.read_text() if not web and home.address_file.exists() else None
    return changed(home.settings.web, listen=web).link(secret, running)
