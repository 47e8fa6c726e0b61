"""The list of commands."""

from typing import Annotated

import typer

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
    prompts,
    serve,
    simulate,
    token,
    upkeep,
)

app = typer.Typer(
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


for command in (
    demo.demo,
    simulate.simulate,
    serve.serve,
    kiosk.kiosk,
    token.sign_in,
    claims.enrol,
    claims.challenge,
    claims.verify,
    claims.replay,
    claims.score,
    explain.explain,
    evaluate.evaluate,
    calibrate.calibrate,
    evaluate.compare,
    experiments.experiments,
    claims.dtmf,
    emulator.emulator,
    log.calls,
    log.report,
    log.who,
    alerts.alerts,
    log.recordings,
    log.audit,
    upkeep.backup,
    upkeep.restore,
    upkeep.copy_to,
    upkeep.rotate_key,
    upkeep.expire,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(customer.app, name="customer")
app.add_typer(group.app, name="group")
app.add_typer(prompts.app, name="prompts")
app.add_typer(token.app, name="token")
