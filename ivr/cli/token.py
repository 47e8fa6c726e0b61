"""`voiceline token` and `voiceline sign-in`."""

import sys
from typing import Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.output import print_table, shown

app = typer.Typer(name="token", help="Make and revoke API tokens and sign-ins.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="Whose it is, for the audit log.")]


@app.command()
def add(
    name: Name,
    scope: Annotated[
        str, typer.Option(help="verdicts, names, verify, enrol, metrics or admin.")
    ] = "verdicts",
    days: Annotated[
        int | None,
        typer.Option(min=1, max=36500, help="How long it lasts. Default: until it is revoked."),
    ] = None,
) -> None:
    """Make an API token and print it. It cannot be shown again."""
    from voiceline.ivr.admin.access import API_SCOPES, Access

    with open_home() as home:
        print(Access(home, actor()).add_token(name, scope, days))
    print(f"That token can {API_SCOPES[scope]}. It cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_() -> None:
    """List the tokens, links and sign-ins that are valid."""
    from voiceline.ivr.admin.access import Access

    with open_home() as home:
        valid = Access(home).valid()
    rows = [(t.id, t.name, t.scope, t.issued_at, t.expires_at, t.made_by) for t in valid]
    print_table(("ID", "Name", "Scope", "Issued", "Expires", "Made by"), rows)


@app.command()
def revoke(which: Annotated[str, typer.Argument(metavar="ID_OR_NAME")]) -> None:
    """End a token or sign-in by its ID, or all under a name."""
    from voiceline.ivr.admin.access import Access

    with open_home() as home:
        access = Access(home, actor())
        revoked = access.revoke(which)
        for token in revoked:
            print(f"{shown(token.name)} ({token.scope}): revoked")
        for token in access.made_by(revoked[0].name):
            what = f"{shown(token.name)} ({token.scope}, {token.id})"
            print(f"They made {what}, which is still valid.", file=sys.stderr)


def sign_in(
    name: Name = "operator",
    kiosk: Annotated[bool, typer.Option("--kiosk", help="Make a link for a kiosk screen.")] = False,
    web: Annotated[
        str | None,
        typer.Option(
            metavar="ADDR", help="The console's address. Default: that of the running service."
        ),
    ] = None,
) -> None:
    """Print a one-time link that signs you in to the console."""
    from voiceline.ivr.admin.access import Access
    from voiceline.ivr.settings import changed

    with open_home() as home:
        site = changed(home.settings.web, listen=web)
        running = home.address_file.read_text() if not web and home.address_file.exists() else None
        secret = Access(home, actor()).add_link(name, "kiosk" if kiosk else "console")
        print(site.link(secret, running))
