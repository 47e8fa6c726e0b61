"""The list of commands."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from voiceline.ivr.cli import (
    alerts,
    calibrate,
    claims,
    customer,
    demo,
    doctor,
    emulator,
    evaluate,
    experiments,
    explain,
    group,
    kiosk,
    log,
    operator,
    prompts,
    serve,
    simulate,
    token,
    upkeep,
)

COMMANDS: dict[str, list[Callable[..., object]]] = {
    "Try it": [demo.demo, simulate.simulate, emulator.emulator],
    "Run the service": [serve.serve, kiosk.kiosk, doctor.doctor, prompts.app],
    "Customers and access": [operator.sign_in, customer.app, group.app, operator.app, token.app],
    "Work with recordings": [
        claims.enrol,
        claims.challenge,
        claims.verify,
        claims.replay,
        explain.explain,
        evaluate.compare,
        claims.dtmf,
    ],
    "Read the logs": [log.calls, log.report, log.who, alerts.alerts, log.recordings, log.audit],
    "Measure and tune": [
        evaluate.evaluate,
        calibrate.calibrate,
        claims.score,
        experiments.experiments,
    ],
    "Look after the store": [
        upkeep.backup,
        upkeep.restore,
        upkeep.copy_to,
        upkeep.rotate_key,
        upkeep.expire,
    ],
}


class _UnderHeadings(TyperGroup):
    """typer shows headings only in help that is drawn by rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading in COMMANDS:
            with formatter.section(heading):
                formatter.write_dl(
                    [
                        (name.ljust(width), command.get_short_help_str(formatter.width - width - 6))
                        for name, command in self.commands.items()
                        if getattr(command, "rich_help_panel", None) == heading
                    ]
                )


app = typer.Typer(
    cls=_UnderHeadings,
    help="Checks a caller's identity by voice.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"voiceline {version('voiceline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


for heading, commands in COMMANDS.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, no_args_is_help=True, rich_help_panel=heading)
        else:
            app.command(rich_help_panel=heading)(command)
