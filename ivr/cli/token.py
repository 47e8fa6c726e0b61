"""`voiceline token`."""

import sys
from typing import Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.operator import Owner, link_to
from voiceline.ivr.cli.output import print_table, shown

app = typer.Typer(name="token", help="Make and revoke API tokens and sign-ins.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="What uses it, for the audit log.")]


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
    operator: Owner = None,
) -> None:
    """Make an API token and print it. It cannot be shown again."""
    from voiceline.ivr.admin.access import API_SCOPES, Access

    with open_home() as home:
        print(Access(home, actor()).add_token(name, scope, days, operator))
    print(f"That token can {API_SCOPES[scope]}. It cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_() -> None:
    """List the tokens, links and sign-ins that are valid."""
    from voiceline.ivr.admin.access import Access

    with open_home() as home:
        valid = Access(home).valid()
    rows = [
        (t.id, t.name, t.scope, t.issued_at, t.expires_at, t.made_by, t.operator) for t in valid
    ]
    print_table(("ID", "Name", "Scope", "Issued", "Expires", "Made by", "Operator"), rows)


@app.command()
def revoke(which: Annotated[str, typer.Argument(metavar="ID_OR_NAME")]) -> None:
    """End a token or sign-in by its ID, or all under a name."""
    from voiceline.ivr.admin.access import Access

    with open_home() as home:
        revoked = Access(home, actor()).revoke(which)
    for token in revoked:
        print(f"{shown(token.name)} ({token.scope}): revoked")
    if any(token.is_personal for token in revoked):
        print("They are still an operator. For a leaver, use `operator remove`.", file=sys.stderr)


@app.command()
def hand(
    id: Annotated[str, typer.Argument(metavar="ID")],
    operator: Annotated[str, typer.Argument(metavar="OPERATOR")],
) -> None:
    """Give a token to another admin, and print its new secret."""
    from voiceline.ivr.admin.access import API_SCOPES, Access

    with open_home() as home:
        token, secret = Access(home, actor()).hand_over(id, operator)
        print(secret if token.scope in API_SCOPES else link_to(home, secret))
    print(f"Give that to {shown(token.name)} now: its old secret has ended.", file=sys.stderr)
