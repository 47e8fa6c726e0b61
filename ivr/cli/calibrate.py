"""The command that fits the threshold to a corpus."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import actor, open_home
from voiceline.ivr.cli.evaluate import with_interval
from voiceline.ivr.cli.options import (
    Channel,
    EngineName,
    FalseAccepts,
    Json,
    Raw,
    Seed,
    as_fraction,
    reader,
)
from voiceline.ivr.cli.output import print_json, print_table, progress, shown

if TYPE_CHECKING:
    from voiceline.ivr.evaluation.calibration import Change


def calibrate(
    corpus: Annotated[
        Path,
        typer.Argument(help="Recordings by speaker, laid out as for evaluate.", readable=False),
    ],
    false_accepts: FalseAccepts = 1,
    apply: Annotated[
        bool, typer.Option("--apply", help="Keep the threshold, and any model's calibration.")
    ] = False,
    engine: EngineName = None,
    seed: Seed = 0,
    channel: Channel = None,
    raw: Raw = None,
    json: Json = False,
) -> None:
    """Fit the threshold to your own callers. The error rates are shown before and after."""
    import msgspec

    from voiceline.ivr.evaluation import calibration
    from voiceline.ivr.evaluation.speaker_model import calibration_file

    with open_home(engine=engine) as home:
        found = calibration.calibrate(
            corpus,
            home.settings,
            false_accepts=as_fraction(false_accepts),
            seed=seed,
            reader=reader(channel, raw),
            progress=progress,
        )
        fitted = str(calibration_file(found.model)) if found.model else None
        if json:
            changes = [change._asdict() for change in found.changes]
            print_json(msgspec.to_builtins(vars(found) | {"changes": changes, "model": fitted}))
        else:
            header = "Scale", "", "Threshold", "Tries", "Strangers in", "Owners out"
            print_table(header, (row for change in found.changes for row in _rows(change)))
            print(calibration.as_setting(found.thresholds))
        for caution in found.cautions:
            print("Caution:", shown(caution), file=sys.stderr)
        if not apply:
            print("Nothing has changed. Add --apply to use this calibration.", file=sys.stderr)
            return
        found.apply(home, actor())
    written = " and ".join(shown(file) for file in (home.config_file, fitted) if file)
    print(f"Wrote {written}. Restart any running service.", file=sys.stderr)


def _rows(change: Change) -> Iterator[tuple[object, ...]]:
    for when, figures in change._asdict().items():
        for tries, errors in ("one", figures.in_force), ("two", figures.whole_claims):
            if errors:
                rates = map(with_interval, (errors.false_accepts, errors.false_rejects))
                yield figures.engine, when, f"{figures.in_force.threshold:.3f}", tries, *rates
