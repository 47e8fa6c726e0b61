"""Stored voiceprints as their engines know them."""

import logging
from collections.abc import Iterable
from typing import Any

from voiceline.dsp.engines import ENGINES, AnyEngine, engine_named
from voiceline.dsp.engines.base import Neighbour, TemplateError
from voiceline.ivr.verification.decision import nearest
from voiceline.store import voiceprints
from voiceline.store.database import Transaction
from voiceline.store.voiceprints import Voiceprint

log = logging.getLogger(__name__)


def engine_of(voiceprint: Voiceprint) -> AnyEngine:
    """The engine that made a voiceprint, whichever is now the default."""
    customer, name, version, _ = voiceprint
    if name not in ENGINES:
        raise TemplateError(
            f"customer {customer} has a template of unknown format {name} {version}"
        )
    return engine_named(name)


def template_of(voiceprint: Voiceprint) -> Any:
    return engine_of(voiceprint).load(voiceprint.template, voiceprint.version)


def readable(others: Iterable[Voiceprint]) -> dict[str, Any]:
    """Templates by customer, without those whose damage is only their owner's concern."""
    templates = {}
    for voiceprint in others:
        try:
            templates[voiceprint.customer] = template_of(voiceprint)
        except TemplateError as error:
            log.warning("customer %s is left out of cohorts: %s", voiceprint.customer, error)
    return templates


def cohort_of(tx: Transaction, engine: AnyEngine, customer: str) -> list[Neighbour[Any]]:
    links = voiceprints.cohort(tx, customer, engine.cohort_size)
    templates = readable(voiceprint for voiceprint, _ in links)
    kin = {voiceprint.customer: kinship for voiceprint, kinship in links}
    return nearest(engine, (Neighbour(templates[other], kin[other]) for other in templates))
