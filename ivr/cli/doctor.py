"""`voiceline doctor`."""

import typer

from ivr.cli import FAULT
from ivr.cli.common import open_home, shown


def doctor() -> None:
    """Check the store, the kernels and each configured line."""
    import asyncio
    from itertools import chain

    from ivr.doctor import examine, examine_line
    from ivr.lines import telephone_lines

    healthy = True
    with open_home() as home:
        lines = (asyncio.run(examine_line(line)) for line in telephone_lines(home.settings))
        for subject, ok, detail in chain(examine(home), lines):
            print(f"{'ok  ' if ok else 'FAIL'}  {subject}: {shown(detail)}", flush=True)
            healthy &= ok
    raise typer.Exit(0 if healthy else FAULT)
