"""One trial of an evaluation, judged again with the enrolment and the cohort that it had."""

import csv
import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from voiceline.dsp.engines import AnyEngine, engine_named
from voiceline.dsp.engines.base import Strictness
from voiceline.dsp.takes.take import WHOLE
from voiceline.ivr.errors import InputError
from voiceline.ivr.evaluation.explanation import Explanation, finding_of
from voiceline.ivr.evaluation.explanation.findings import cause_of, sentence_of
from voiceline.ivr.evaluation.panel import Panel, TrialTake
from voiceline.ivr.evaluation.plan import Protocol, plan
from voiceline.ivr.evaluation.splits import Method
from voiceline.ivr.evaluation.study import no_progress
from voiceline.ivr.evaluation.takes import (
    KEPT_CALLS,
    STORED,
    Material,
    Speakers,
    from_calls,
    from_corpus,
    some,
)
from voiceline.ivr.evaluation.trials import RULED_OUT, enrol_all, offers_of
from voiceline.ivr.home import Home
from voiceline.ivr.lists import protected
from voiceline.ivr.outcome import Factor, Outcome, Reason
from voiceline.ivr.settings import WITH_DIGITS, Settings, changed
from voiceline.ivr.verification.decision import Tries, decide_alone, decide_voice
from voiceline.ivr.verification.engines import engine_for
from voiceline.ivr.verification.evidence import JudgedTake
from voiceline.ivr.verification.judging import compare
from voiceline.ivr.verification.scoring import located
from voiceline.ivr.verification.sources import Reader

_ROUNDING = 0.01  # by which another processor's score may differ


class _Evaluation(msgspec.Struct):
    """What its JSON file says of how it was run."""

    source: str
    protocol: Protocol
    strictness: Strictness
    thresholds: dict[str, float]


class _Row(NamedTuple):
    engine: str
    method: Method
    take: str
    score: float | None


def explain_trial(
    home: Home,
    report: Path,
    customer: str,
    take: str,
    reader: Reader,
    *,
    engine: str | None = None,
    method: Method | None = None,
    strictness: str | None = None,
) -> Explanation:
    """`report` is any of an evaluation's three files. `take` is as its CSV has it, or a path."""
    try:
        evaluation = msgspec.json.decode(report.with_suffix(".json").read_bytes(), type=_Evaluation)
        source = _source(evaluation, report)
        row = _row(report.with_suffix(".csv"), customer, _names(take, source), engine, method)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except (msgspec.DecodeError, csv.Error, KeyError, TypeError, UnicodeError) as error:
        raise InputError(f"{report} is not as this release's evaluate writes it: {error}") from None
    as_run = changed(home.settings, strictness=evaluation.strictness)
    as_run = changed(as_run, threshold=evaluation.thresholds)
    settings = changed(as_run, strictness=strictness)

    name = row.engine.removesuffix(WITH_DIGITS)
    names = [name] if name == row.engine else [name, engine_named(name).digits_engine]
    engines = [engine_for(settings, each) for each in names]
    if source:
        material = from_corpus(source, engines, no_progress, reader)
    else:
        material = from_calls(home, names, no_progress)
    protocol = replace(evaluation.protocol, method=row.method)
    takes, notes = [], []
    for judge, part in zip(engines, _parts(row.take, material, engines), strict=True):
        own = protocol.for_digits() if judge.factor == "digits" else protocol
        panel, said, note = _as_run(judge, material, own, settings, customer, part)
        takes.append(_judged(panel, customer, said))
        notes.append(note)

    outcome = _decided(takes)
    if not _agrees(outcome, row.score):
        raise _changed()
    findings = [finding_of(each, settings, t) for each, t in zip(engines, takes, strict=True)]
    cause, sentence = cause_of(outcome, findings), sentence_of(outcome, findings)
    notes.insert(0, f"This is a trial of {row.engine} by {row.method}, so reuse is not checked.")
    return Explanation(customer, row.engine, outcome, cause, sentence, findings, notes)


def _source(evaluation: _Evaluation, report: Path) -> Path | None:
    """The corpus, or None for kept calls."""
    if evaluation.source == STORED:
        raise InputError("voiceprints keep no audio, so a trial of --stored cannot be explained")
    if evaluation.source == KEPT_CALLS:
        return None
    for path in report.parent / evaluation.source, Path(evaluation.source):
        if path.exists():
            return path
    raise InputError(f"cannot find {evaluation.source}: work in the folder where evaluate ran")


def _names(take: str, source: Path | None) -> set[str]:
    """What the CSV may call a take."""
    folder = (source if source.is_dir() else source.parent).absolute() if source else None
    path = Path(take).absolute()
    return (
        {take, str(path.relative_to(folder))} if folder and path.is_relative_to(folder) else {take}
    )


def _row(
    table: Path, customer: str, names: set[str], engine: str | None, method: Method | None
) -> _Row:
    """The first that fits. The file may have millions, so it is not read as a list."""
    cells = {name: name for name in names} | {protected(name): name for name in names}
    with table.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            is_trial = row["customer"] in (customer, protected(customer)) and row["take"] in cells
            if is_trial and engine in (None, row["engine"]) and method in (None, row["method"]):
                score = float(row["score"]) if row["score"] else None
                return _Row(row["engine"], Method(row["method"]), cells[row["take"]], score)
    raise InputError(
        f"{table} has no such trial of {min(names, key=len)} against {customer}:"
        " give the columns customer and take of one of its rows"
    )


def _parts(take: str, material: Material, engines: list[AnyEngine]) -> list[str]:
    """A whole claim is named as `PHRASE and DIGITS`, and a file's name may hold an `and` too."""
    if len(engines) == 1:
        return [take]
    for own in material.by_engine.get(engines[0].name, {}).values():
        for phrase in own:
            if take.startswith(start := f"{phrase.name} and "):
                return [phrase.name, take.removeprefix(start)]
    raise _changed()


def _as_run(
    engine: AnyEngine,
    material: Material,
    protocol: Protocol,
    settings: Settings,
    customer: str,
    name: str,
) -> tuple[Panel, TrialTake, str]:
    """The customers among whom this take was tried, the take, and a note of the enrolment."""
    speakers: Speakers = material.by_engine.get(engine.name, {})
    for fold in plan({speaker: len(takes) for speaker, takes in speakers.items()}, protocol):
        for claim in fold.claims:
            take = speakers[claim.speaker][claim.take]
            if take.name == name and customer in claim.customers:
                offers = offers_of(fold, speakers)
                panel, made = enrol_all(engine, settings, protocol.fewest_takes, offers)
                [refused] = (each.refused for each in made if each.customer == customer)
                used = [each.name for each in offers[customer] if each.name not in refused]
                note = (
                    f"{name} is by {claim.speaker}. {customer} was enrolled from {some(used, 20)},"
                    f" as one of {len(panel.templates)} customers."
                )
                return panel, take, note
    raise _changed()


def _judged(panel: Panel, customer: str, said: TrialTake) -> JudgedTake:
    if not (said.sound and customer in panel.templates):
        raise _changed()
    engine, template, take = panel.engine, panel.templates[customer], said.sound
    stretches = WHOLE if said.flaw else located(engine, template, take, said.digits)
    answer, cohort = take.only(stretches), panel.cohorts[customer]
    return JudgedTake(
        factor=Factor(engine.factor),
        samples=take.samples,
        stretches=stretches,
        answer=answer.samples,
        digits=said.digits,
        flaw=Reason(said.flaw) if said.flaw else None,
        fingerprint=b"",
        comparison=compare(engine, template, cohort, answer, said.digits, [], panel.thresholds),
        reused=False,
        enrolled_at=None,
        last_fingerprint=0,
    )


def _decided(takes: list[JudgedTake]) -> Outcome:
    if flaw := next((take.flaw for take in takes if take.flaw), None):
        return Outcome("retry", flaw)
    said = [take.comparison for take in takes if take.comparison]
    if len(said) < len(takes):
        return Outcome("reject", Reason.MISMATCH)
    if len(said) == 1:
        return decide_alone(said[0].thresholds, said[0].match)
    outcome = decide_voice(*(Tries(each.thresholds, [each.match]) for each in said))
    return replace(outcome, factors=(Factor.PHRASE, Factor.DIGITS))


def _agrees(outcome: Outcome, reported: float | None) -> bool:
    if outcome.score is None or reported is None:
        return outcome.score is reported
    if reported == RULED_OUT:
        return outcome.decision == "reject"
    return math.isclose(outcome.score, reported, abs_tol=_ROUNDING)


def _changed() -> InputError:
    return InputError(
        "that trial no longer gets its score, so the recordings or the engine have changed:"
        " run evaluate again. If it was given --channel or --raw, give them here too"
    )
