"""Checks of an installation, each of which says what it found."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from voiceline.dsp.engines.base import TemplateError
from voiceline.hardware.line import Line
from voiceline.ivr.home import Home
from voiceline.ivr.verification.templates import template_of
from voiceline.ivr.verification.warmup import warm_up
from voiceline.store import customers
from voiceline.store.errors import SealError, StoreError
from voiceline.store.schema import REVISION
from voiceline.store.templates import voiceprints


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str


def examine(home: Home) -> Iterator[Finding]:
    """Everything but the lines, which a running service would be holding."""
    checks: dict[str, Callable[[Home], str]] = {
        "store": _store,
        "voiceprints": _voiceprints,
        "kernels": _kernels,
        "prompts": _prompts,
    }
    for subject, check in checks.items():
        try:
            yield Finding(subject, True, check(home))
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
    return f"{where}, format {REVISION}, {count} customers"


def _voiceprints(home: Home) -> str:
    damaged = []
    with home.store.reading() as tx:
        enrolled = [customer.id for customer in customers.search(tx) if customer.enrolled_at]
        for customer in enrolled:
            try:
                if voiceprint := voiceprints.find(tx, customer):
                    template_of(voiceprint)
            except (SealError, TemplateError):
                damaged.append(customer)
    if damaged:
        raise StoreError(f"{len(damaged)} damaged; reset these customers: {' '.join(damaged[:20])}")
    return f"{len(enrolled)}, all readable"


def _kernels(home: Home) -> str:
    began = time.perf_counter()
    warm_up(home)
    return f"engine {home.settings.engine}, ready in {time.perf_counter() - began:.1f} s"


def _prompts(home: Home) -> str:
    return f'callers hear "{home.prompts().say(["ask_phrase", "phrase"]).text}"'
