"""The commands that read the logs."""

from pathlib import Path
from typing import Annotated

import typer

from voiceline.ivr.cli.common import Json, actor, open_home, print_json, print_table, writing

Customer = Annotated[str | None, typer.Option(metavar="ID", help="Only this customer's.")]
Limit = Annotated[int, typer.Option(min=1, max=10**9, help="The most entries to show.")]


def calls(customer: Customer = None, limit: Limit = 20, json: Json = False) -> None:
    """Show the call log, newest first."""
    from voiceline.store import calls

    with open_home() as home, home.store.reading(long=True) as tx:
        found = calls.search(tx, customer=customer, limit=limit)
    if json:
        for verdict in found:
            print_json(verdict.as_json())
    else:
        rows = ((v.at, v.line, v.customer, v.decision, v.reason, v.score) for v in found)
        print_table(("Time", "Line", "Customer", "Decision", "Reason", "Score"), rows)


def recordings(folder: Path, customer: Customer = None) -> None:
    """Decrypt the kept recordings of calls into a folder, ready for replay."""
    from voiceline.store import audit, recordings

    with open_home() as home:
        with home.store.writing() as tx:
            audit.note(tx, actor(), "export recordings", customer or "")
        with home.store.reading(long=True) as tx, writing(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            for serial, wav in recordings.each(tx, customer):
                path = folder / f"call-{serial:06}.wav"
                path.touch(0o600)
                path.write_bytes(wav)
                print(path)


def audit(limit: Limit = 20) -> None:
    """Show what operators have done, newest first."""
    from voiceline.store import audit

    with open_home() as home, home.store.reading() as tx:
        rows = [action[1:] for action in audit.recent(tx, limit)]
    print_table(("Time", "Who", "Action", "Subject"), rows)
