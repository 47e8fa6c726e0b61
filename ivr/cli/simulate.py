"""`voiceline simulate`."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli import NOT_ACCEPTED
from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Json
from voiceline.ivr.cli.output import PICTURES, print_json, progress, shown, writing
from voiceline.ivr.errors import InputError

if TYPE_CHECKING:
    from voiceline.ivr.scenarios.plan import Check
    from voiceline.ivr.scenarios.running import CheckResult
    from voiceline.ivr.simulation.simulator import SimulatedCall


def simulate(
    scenarios: Annotated[list[Path], typer.Argument(metavar="SCENARIO...", readable=False)],
    transcripts: Annotated[
        bool, typer.Option("--transcripts", help="Print what is said in each call.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save each call's audio here.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot the outcomes in this picture.")
    ] = None,
    home: Annotated[
        bool, typer.Option("--home", help="Use your own customers and settings, changing nothing.")
    ] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Use your own home, and keep the changes.")
    ] = False,
    via: Annotated[
        str | None,
        typer.Option(metavar="LINE", help="Use the languages of this line, such as sip."),
    ] = None,
    audiosocket: Annotated[
        str | None, typer.Option(metavar="ADDR", help="Call a running service over AudioSocket.")
    ] = None,
    modem: Annotated[
        list[Path] | None,
        typer.Option(metavar="PORT", help="Act as a running service's modem; may be repeated."),
    ] = None,
    at_once: Annotated[
        int, typer.Option(min=1, max=1000, help="How many AudioSocket calls to place at once.")
    ] = 20,
    json: Json = False,
) -> None:
    """Run scripted calls. The exit status is 1 if any does not end as expected."""
    from voiceline.hardware.settings import Address
    from voiceline.ivr.scenarios.dialling import over_audiosocket, over_modems
    from voiceline.ivr.scenarios.running import run_scenario

    if plot and (plot.suffix.lower() not in PICTURES or not plot.parent.is_dir()):
        raise InputError(
            f"{plot} needs a folder that exists, and to end in {' or '.join(PICTURES)}"
        )
    if audiosocket and modem:
        raise InputError("give --audiosocket or --modem, not both")
    if via and (audiosocket or modem):
        raise InputError("--via is for calls that do not go to a running service")
    via = "audiosocket" if audiosocket else "modem" if modem else via
    try:
        address = Address.parse(audiosocket) if audiosocket else None
    except ValueError as error:
        raise InputError(str(error)) from None
    if save:
        with writing(save):
            save.mkdir(parents=True, exist_ok=True)
    results: list[CheckResult] = []
    with open_home() if home or keep or address or modem else nullcontext() as real:
        for path in scenarios:
            numbers, dialler = count(1), None
            if real and address:
                dialler = over_audiosocket(real, address, at_once)
            elif real and modem:
                dialler = over_modems(real, modem)

            with progress(shown(path.name)) as advance:

                def report(check: Check, call: SimulatedCall, total: int) -> None:
                    advance(number := next(numbers), total)  # noqa: B023
                    if transcripts:
                        print(f"\n{shown(check.title)}\n{call}", file=sys.stderr)
                    if save:
                        with writing(file := save / f"{path.stem}-{number}.wav"):  # noqa: B023
                            call.save(file)

                found = run_scenario(path, report, real, keep=keep, dialler=dialler, via=via)
            for result in found:
                _print_result(path, result, json)
            results += found
    if plot:
        from voiceline.ivr.scenarios.plot import draw_outcomes

        with writing(plot):
            draw_outcomes(results, plot)
    raise typer.Exit(0 if all(result.passed for result in results) else NOT_ACCEPTED)


def _print_result(path: Path, result: CheckResult, as_json: bool) -> None:
    check = result.check
    if as_json:
        about = {"scenario": str(path), "name": check.name, "sweep": check.point}
        verdicts = [verdict.as_json() for verdict in result.verdicts]
        print_json(about | {"passed": result.passed, "met": result.met, "verdicts": verdicts})
        return
    outcomes = ", ".join(f"{n} {outcome}" for outcome, n in result.outcomes.most_common())
    wanted = "" if result.passed else f"; expected {check.wanted}"
    print(f"{'ok  ' if result.passed else 'FAIL'}  {shown(check.title)}: {outcomes}{wanted}")
