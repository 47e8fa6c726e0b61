"""The choice of each customer's cohort: the other customers who sound most like them."""

from collections.abc import Iterable, Mapping
from typing import Any

from voiceline.dsp.engines import AnyEngine
from voiceline.dsp.engines.base import Neighbour

CANDIDATES = 256
"""A new customer is compared with this many before them, which bounds an enrolment's cost."""

Cohort = list[Neighbour[Any]]


def kinships(engine: AnyEngine, template: Any, others: Mapping[str, Any]) -> dict[str, float]:
    """The kinship with each of the others who may share a cohort with this template."""
    found = {customer: engine.kinship(template, other) for customer, other in others.items()}
    return {customer: kinship for customer, kinship in found.items() if kinship is not None}


def nearest(engine: AnyEngine, neighbours: Iterable[Neighbour[Any]]) -> Cohort:
    return sorted(neighbours, key=lambda neighbour: -neighbour.kinship)[: engine.cohort_size]


def cohort_among(engine: AnyEngine, template: Any, others: Mapping[str, Any]) -> Cohort:
    kin = kinships(engine, template, others)
    return nearest(engine, (Neighbour(others[name], kinship) for name, kinship in kin.items()))


def cohorts(engine: AnyEngine, templates: Mapping[str, Any]) -> dict[str, Cohort]:
    """The cohort that the store would give each customer, if they enrolled in this order."""
    order = list(templates)
    found: dict[str, Cohort] = {customer: [] for customer in order}
    for place, customer in enumerate(order):
        earlier = {other: templates[other] for other in order[max(0, place - CANDIDATES) : place]}
        for other, kinship in kinships(engine, templates[customer], earlier).items():
            for one, two in (customer, other), (other, customer):
                found[one] = nearest(engine, [*found[one], Neighbour(templates[two], kinship)])
    return found
