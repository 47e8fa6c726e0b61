"""The commands that measure and plot."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import (
    Channel,
    FalseAccepts,
    Raw,
    Seed,
    Strictness,
    Threshold,
    as_fraction,
    reader,
)
from voiceline.ivr.cli.output import PICTURES, output_file, print_table, progress, shown, writing
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.splits import Method

if TYPE_CHECKING:
    from voiceline.ivr.evaluation.bootstrap import Estimate
    from voiceline.ivr.evaluation.study import Study


def evaluate(
    corpus: Annotated[
        Path | None,
        typer.Argument(
            help="A folder for each speaker, files named speaker-take, or a list with the "
            "columns speaker, file and perhaps digits.",
            readable=False,
        ),
    ] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="Use the takes kept in customers' voiceprints.")
    ] = False,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Use the kept recordings of accepted calls.")
    ] = False,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The report. A .json and a .csv file go beside it.")
    ] = Path("evaluation.html"),
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="aligned, fused, furui, rosenberg or yours; may repeat."),
    ] = None,
    method: Annotated[
        list[Method] | None,
        typer.Option(
            help="How takes are divided between enrolment and test; may be repeated. By default "
            "hold-out, or rotation where takes are few. Resubstitution tests on the enrolled takes."
        ),
    ] = None,
    takes: Annotated[int, typer.Option(min=1, max=20, help="The most takes to enrol from.")] = 5,
    trials: Annotated[
        int,
        typer.Option(
            min=1, max=5_000_000, help="Roughly how many strangers' trials to run at most."
        ),
    ] = 200_000,
    false_accepts: FalseAccepts = 1,
    strictness: Strictness = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    channel: Channel = None,
    raw: Raw = None,
) -> None:
    """Measure error rates on recordings of known speakers."""
    from voiceline.ivr.evaluation import report
    from voiceline.ivr.evaluation.plan import Protocol
    from voiceline.ivr.evaluation.study import study, usual_method
    from voiceline.ivr.evaluation.takes import from_calls, from_corpus, from_templates
    from voiceline.ivr.settings import changed
    from voiceline.ivr.verification.engines import engines_for

    if bool(corpus) + stored + recorded != 1:
        raise InputError("name one source: a folder or list, --stored or --recorded")
    if threshold is not None and len(set(engine or [])) > 1:
        raise InputError("each engine has its own scale, so with --threshold name only one")
    target = as_fraction(false_accepts)
    page, figures, table = _report_files(out, corpus)

    with output_file(page) as html, output_file(figures) as json, output_file(table) as csv:
        with open_home(strictness=strictness) as home, progress("Listening") as advance:
            settings = home.settings
            named = [changed(settings, engine=name).engine for name in dict.fromkeys(engine or [])]
            settings = changed(settings, engine=next(iter(named), None), threshold=threshold)
            if corpus:
                engines = engines_for(settings, named)
                material = from_corpus(corpus, engines, advance, reader(channel, raw))
            elif recorded:
                material = from_calls(home, named, advance)
            else:
                material = from_templates(home, named)
        usual = Method.ROTATION if stored else usual_method(material, takes)
        protocols = [Protocol(m, takes, trials, seed) for m in dict.fromkeys(method or [usual])]
        found = study(material, protocols, settings, target, progress)
        html.write(report.as_html(found))
        json.write(report.as_json(found))
        csv.write(report.as_csv(found))
    _print_summary(found)
    print("Wrote", ", ".join(map(shown, (page, figures, table))), file=sys.stderr)


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", readable=False)],
    b: Annotated[Path, typer.Argument(metavar="B", readable=False)],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The picture: .png, .svg or .pdf.")
    ] = Path("comparison.png"),
    channel: Channel = None,
    raw: Raw = None,
) -> None:
    """Plot two takes or calls, and show where they differ."""
    from voiceline.ivr.evaluation.comparison import compared, contours_of, draw
    from voiceline.ivr.replay.takes import phrase_in

    if out.suffix.lower() not in PICTURES:
        raise InputError(f"{out} should end in one of {', '.join(PICTURES)}")
    read = partial(phrase_in, channel=channel, raw=raw)
    comparison = compared(*(contours_of(path, shown(path), read) for path in (a, b)))
    with writing(out):
        draw(comparison, out)
    here, there = (f"{start:.2f} to {stop:.2f} s" for start, stop in comparison.worst)
    mean = comparison.distances.mean()
    print(f"Cepstral distance {mean:.2f}, greatest from {here} of A and from {there} of B")
    print("Wrote", shown(out), file=sys.stderr)


def with_interval(rate: Estimate) -> str:
    from voiceline.ivr.evaluation.report import percent

    return "{}% ({} to {})".format(*map(percent, vars(rate).values()))


def _report_files(out: Path, corpus: Path | None) -> list[Path]:
    """The user did not name the JSON and CSV, so they may overwrite only an earlier report's."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out} should end in .html")
    beside = [out.with_suffix(".json"), out.with_suffix(".csv")]
    for path in filter(Path.exists, beside):
        if not out.exists() or (corpus and corpus.exists() and path.samefile(corpus)):
            raise InputError(f"the report would overwrite {path}: give it another name with --out")
    return [out, *beside]


def _print_summary(study: Study) -> None:
    from voiceline.ivr.evaluation.report import percent

    rows = (
        (
            label,
            f.owner_trials + f.stranger_trials,
            with_interval(f.equal_error_rate),
            f"{f.min_dcf.value:.3f}",
            f"{f.in_force.threshold:.2f} ({f.strictness or 'yours'})",
            f"{percent(f.in_force.false_accepts.value)}%",
            f"{percent(f.in_force.false_rejects.value)}%",
        )
        for label, f, _, _ in study.results
    )
    at_threshold = "Threshold", "Strangers in", "Owners out"
    print_table(("Engine", "Trials", "Equal errors", "minDCF", *at_threshold), rows)
    for caution in study.cautions:
        print("Caution:", shown(caution), file=sys.stderr)
