"""Stored voiceprints as their engines know them."""

import logging
from collections.abc import Iterable
from typing import Any

from voiceline.dsp.engines import AnyEngine, engine_named, is_engine
from voiceline.dsp.engines.base import Neighbour, TemplateError
from voiceline.dsp.engines.digits import Digits, digits_engine
from voiceline.ivr.verification.cohort import Cohort, nearest
from voiceline.store.database import Transaction
from voiceline.store.templates import Templates, Voiceprint, digit_templates, voiceprints

log = logging.getLogger(__name__)


def engine_of(voiceprint: Voiceprint) -> AnyEngine | Digits:
    """The engine that made a voiceprint, whichever is now the default."""
    if voiceprint.engine == Digits.name:
        return digits_engine()
    if not is_engine(voiceprint.engine):
        raise TemplateError(f"customer {voiceprint.customer}: {voiceprint.engine} is not installed")
    return engine_named(voiceprint.engine)


def is_known(voiceprint: Voiceprint) -> bool:
    """False if its engine is not installed, or a later release wrote it. Neither is damage."""
    installed = voiceprint.engine == Digits.name or is_engine(voiceprint.engine)
    return installed and voiceprint.version <= engine_of(voiceprint).version


def table_of(engine: AnyEngine | Digits) -> Templates:
    return digit_templates if isinstance(engine, Digits) else voiceprints


def template_of(voiceprint: Voiceprint) -> Any:
    engine = engine_of(voiceprint)
    try:
        return engine.load(voiceprint.template, voiceprint.version)
    except TemplateError as error:
        raise TemplateError(f"customer {voiceprint.customer}: {error}") from None


def voiceprint_of(customer: str, engine: AnyEngine | Digits, template: Any) -> Voiceprint:
    return Voiceprint(customer, engine.name, engine.version, engine.dump(template))


def readable(others: Iterable[Voiceprint]) -> dict[str, Any]:
    """Templates by customer, without those whose damage is only their owner's concern."""
    templates = {}
    for voiceprint in others:
        try:
            templates[voiceprint.customer] = template_of(voiceprint)
        except TemplateError as error:
            log.warning("left out of cohorts: %s", error)
    return templates


def cohort_of(tx: Transaction, engine: AnyEngine | Digits, customer: str) -> Cohort:
    links = table_of(engine).cohort(tx, customer, engine.cohort_size)
    templates = readable(voiceprint for voiceprint, _ in links)
    kin = {voiceprint.customer: kinship for voiceprint, kinship in links}
    return nearest(engine, (Neighbour(templates[other], kin[other]) for other in templates))
