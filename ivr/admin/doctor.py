"""Checks of an installation, each of which says what it found."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import product
from typing import NamedTuple

from voiceline.dsp.engines import engine_named
from voiceline.dsp.engines.base import OtherModelError, TemplateError
from voiceline.hardware.line import Line
from voiceline.ivr.errors import FaultError, InputError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import MAX_DIGITS, can_be_keyed
from voiceline.ivr.verification.engines import engine_of, is_known, speaker_model
from voiceline.ivr.verification.templates import template_of
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store import customers
from voiceline.store.customers import Only
from voiceline.store.errors import SealError, StoreError
from voiceline.store.schema import REVISION
from voiceline.store.templates import digit_templates, voiceprints

_MOST_NAMED = 20


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str

    warns: bool = False
    """It works, but perhaps not as the operator would wish."""


class _Warning(str):
    """The words of a check that passes with a warning."""


def examine(home: Home, *, has_lines: bool = False) -> Iterator[Finding]:
    """Check everything except the lines, which a running service may have open."""
    checks: dict[str, Callable[[Home], str]] = {
        "store": _store,
        "voiceprints": _voiceprints,
        "factors": _factors,
        "kernels": _kernels,
        "prompts": _prompts,
    }
    if has_lines:
        checks["IDs"] = _ids
    if home.settings.model:
        checks["model"] = _model
    for subject, check in checks.items():
        try:
            detail = check(home)
            yield Finding(subject, True, str(detail), isinstance(detail, _Warning))
        except Exception as error:
            yield Finding(subject, False, str(error))


async def examine_line(line: Line) -> Finding:
    try:
        return Finding(line.name, True, await line.check())
    except Exception as error:
        return Finding(line.name, False, str(error))


def _store(home: Home) -> str:
    with home.store.for_rehearsal().writing() as tx:
        count = customers.count(tx)
    where = "the configured database" if home.settings.database_url else home.database_file
    return f"{where}, format {REVISION}, {count} customer{'s' * (count != 1)}"


def _voiceprints(home: Home) -> str:
    damaged, foreign, stranded = set(), set(), defaultdict(set)
    with home.store.reading(long=True) as tx:
        enrolled = [customer.id for customer in customers.search(tx) if customer.enrolled_at]
        for customer, table in product(enrolled, (voiceprints, digit_templates)):
            try:
                if (voiceprint := table.find(tx, customer)) and not is_known(voiceprint):
                    foreign.add(f"{voiceprint.engine} {voiceprint.version}")
                elif voiceprint:
                    template_of(voiceprint, engine_of(voiceprint, home.settings))
            except FaultError as error:
                stranded[str(error)].add(customer)
            except OtherModelError:
                stranded["`model` names a different one"].add(customer)
            except (SealError, TemplateError):
                damaged.add(customer)
    problems = []
    if damaged:
        remedy = "restore a backup with --replace, or else reset these customers"
        problems.append(f"{len(damaged)} damaged; {remedy}: {_some(damaged)}")
    if foreign:
        problems.append(
            f"some were made by an engine or release that is not installed ({_some(foreign)});"
            " they are intact, and will work again once it is"
        )
    for cause, ids in stranded.items():
        problems.append(
            f"{len(ids)} need the speaker model that made them: {_some(ids)};"
            f" they are intact, but {cause}"
        )
    if problems:
        raise StoreError(". Also, ".join(problems))
    return f"{len(enrolled)}, all readable"


def factor_warnings(home: Home) -> list[str]:
    """Who is kept out for want of a factor, and who is let in without one."""
    settings, warnings, lacks = home.settings, [], []
    if settings.challenge:
        lacks.append(
            _lacking(home, "no_digits", "digits, and cannot get in on a line or at a kiosk")
        )
    else:
        warnings.append("challenge is off, so a fresh recording of a customer's phrase can get in")
    if settings.uses_pins:
        harm = "and cannot get in" if settings.pin else "so a clone of their voice could get in"
        lacks.append(_lacking(home, "no_pin", f"PIN, {harm}"))
    if who := ". ".join(filter(None, lacks)):
        warnings.append(f"{who}. A code from `voiceline customer code` lets them enrol again")
    return warnings


def _lacking(home: Home, only: Only, what: str) -> str:
    with home.store.reading(long=True) as tx:
        if not (count := customers.count(tx, only=only)):
            return ""
        ids = [customer.id for customer in customers.search(tx, only=only, limit=_MOST_NAMED + 1)]
    return f"{count} {'has' if count == 1 else 'have'} no {what}: {_some(ids)}"


def _factors(home: Home) -> str:
    warnings = ". Also, ".join(factor_warnings(home))
    if home.settings.pin and _lacking(home, "no_pin", "PIN"):
        raise InputError(warnings)
    if warnings:
        return _Warning(warnings)
    return "every enrolled customer has digits" + (" and a PIN" if home.settings.uses_pins else "")


def _ids(home: Home) -> str:
    with home.store.reading(long=True) as tx:
        ids = [customer.id for customer in customers.search(tx) if not can_be_keyed(customer.id)]
    if not ids:
        return "all can be keyed"
    return _Warning(
        f"{len(ids)} cannot be keyed on a line or at a kiosk, which take only up to {MAX_DIGITS}"
        f" digits: {_some(ids)}"
    )


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:_MOST_NAMED]) + (" and more" * (len(names) > _MOST_NAMED))


def _kernels(home: Home) -> str:
    began = time.perf_counter()
    warm_up(home)
    return f"engine {home.settings.engine}, ready in {time.perf_counter() - began:.1f} s"


def _model(home: Home) -> str:
    model = speaker_model(home.settings)
    parts = " and ".join(part for part in ("phrase", "digits") if getattr(model.fusion, part))
    by = "voiceline" if model.is_shipped else "`voiceline calibrate`"
    found = f"{model.network.path}, calibrated by {by} for the {parts}"
    if not engine_named(home.settings.engine).needs_model:
        return _Warning(f'{found}; new enrolments do not use it until you set engine = "fused"')
    return found


def _prompts(home: Home) -> str:
    prompts, findings, is_unspoken = home.prompts(), [], False
    for code, language in prompts.languages.items():
        is_spoken = prompts.phrase_seconds(code) is not None
        heard = prompts.say(["ask_phrase", *["phrase"] * is_spoken], code).text
        sources = Counter(recording.source for recording in language.recordings.values())
        counts = ", ".join(f"{count} {source}" for source, count in sources.items())
        findings.append(f'in {code} ({counts}) callers hear "{heard}"')
        if not is_spoken:
            is_unspoken = True
            findings[-1] += f", but not the phrase until `voiceline prompts record {code}` makes it"
    return (_Warning if is_unspoken else str)("; ".join(findings))
