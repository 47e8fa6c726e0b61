"""`voiceline group`."""

from typing import Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.options import Json
from voiceline.ivr.cli.output import print_json, print_table, shown

app = typer.Typer(name="group", help="Give groups of customers weekly hours.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command("set")
def set_(
    name: Name,
    hours: Annotated[
        str, typer.Option(help="Such as 'mon-fri 08:00-18:00 Europe/Madrid', or always.")
    ],
    zone: Annotated[
        str | None, typer.Option(metavar="NAME", help="The time zone, if --hours has none.")
    ] = None,
) -> None:
    """Make a group, or change its hours."""
    from voiceline.ivr.admin.groups import Groups

    with open_home() as home:
        group = Groups(home, actor()).set(name, hours, zone)
    print(f"{shown(group.name)}: {group.hours}")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the groups."""
    from voiceline.ivr.admin.groups import Groups

    with open_home() as home:
        groups = Groups(home).all()
    if as_json:
        for group in groups:
            print_json(group._asdict())
    else:
        print_table(("Name", "Hours", "Members"), groups)


@app.command()
def delete(name: Name) -> None:
    """Remove a group that has no members."""
    from voiceline.ivr.admin.groups import Groups

    with open_home() as home:
        Groups(home, actor()).delete(name)
    print(f"{shown(name)}: deleted")
