"""What the store holds for judging a claim. It is read first, so that scoring needs no store."""

from typing import NamedTuple

from voiceline.dsp.engines import AnyEngine
from voiceline.ivr.outcome import Factor
from voiceline.ivr.settings import Settings
from voiceline.ivr.verification.cohort import Cohort
from voiceline.ivr.verification.engines import engine_of
from voiceline.ivr.verification.templates import cohort_of
from voiceline.store import customers, fingerprints
from voiceline.store.customers import Standing
from voiceline.store.database import Transaction
from voiceline.store.fingerprints import Fingerprint
from voiceline.store.templates import Voiceprint, digit_templates, voiceprints


class Reference(NamedTuple):
    """What a customer's takes of one factor are compared with."""

    factor: Factor
    standing: Standing | None
    voiceprint: Voiceprint | None
    engine: AnyEngine | None
    cohort: Cohort
    fingerprints: list[Fingerprint]


def references(
    tx: Transaction, settings: Settings, customer: str, *factors: Factor
) -> list[Reference]:
    """One for each factor, whether or not the ID is enrolled."""
    standing, found = customers.standing(tx, customer), []
    for factor in factors:
        table = voiceprints if factor is Factor.PHRASE else digit_templates
        voiceprint = table.find(tx, customer)
        engine = engine_of(voiceprint, settings) if voiceprint else None
        cohort = cohort_of(tx, engine, customer) if engine else []
        heard = fingerprints.of(tx, customer, factor.value)
        found.append(Reference(factor, standing, voiceprint, engine, cohort, heard))
    return found
