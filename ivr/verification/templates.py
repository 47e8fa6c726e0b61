"""Stored voiceprints as their engines know them."""

import logging
from collections.abc import Iterable
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Neighbour, TemplateError
from voiceline.ivr.verification.cohort import Cohort, nearest
from voiceline.store.database import Transaction
from voiceline.store.templates import Templates, Voiceprint, digit_templates, voiceprints

log = logging.getLogger(__name__)


def table_of(engine: AnyEngine) -> Templates:
    return digit_templates if engine.factor == "digits" else voiceprints


def template_of(voiceprint: Voiceprint, engine: AnyEngine) -> Any:
    try:
        return engine.load(voiceprint.template, voiceprint.version)
    except TemplateError as error:
        raise type(error)(f"customer {voiceprint.customer}: {error}") from None


def voiceprint_of(customer: str, engine: AnyEngine, template: Any) -> Voiceprint:
    return Voiceprint(customer, engine.name, engine.version, engine.dump(template))


def readable(engine: AnyEngine, others: Iterable[Voiceprint]) -> dict[str, Any]:
    """An engine's templates by customer, without any whose damage is only their owner's concern."""
    templates = {}
    for voiceprint in others:
        try:
            templates[voiceprint.customer] = template_of(voiceprint, engine)
        except TemplateError as error:
            log.warning("left out of cohorts: %s", error)
    return templates


def cohort_of(tx: Transaction, engine: AnyEngine, customer: str) -> Cohort:
    links = table_of(engine).cohort(tx, customer, engine.cohort_size)
    templates = readable(engine, (voiceprint for voiceprint, _ in links))
    kin = {voiceprint.customer: kinship for voiceprint, kinship in links}
    return nearest(engine, (Neighbour(templates[other], kin[other]) for other in templates))
