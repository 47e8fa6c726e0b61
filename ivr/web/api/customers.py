"""Customers, one at a time."""

from typing import Any, Literal

from fastapi import APIRouter, Depends

from voiceline.ivr.admin.customers import describe
from voiceline.ivr.web.refusals import no_body
from voiceline.ivr.web.shapes import (
    Count,
    CustomerJson,
    Days,
    Edit,
    EnrolmentCode,
    Newcomer,
    PageSize,
    Words,
)
from voiceline.ivr.web.site import TheCustomers, TheSite

router = APIRouter()


@router.post("/api/customers", status_code=201)
def add_customer(new: Newcomer, customers: TheCustomers) -> EnrolmentCode:
    """Adds a customer, and gives the code with which they enrol by telephone."""
    return EnrolmentCode.of(new.id, customers.add(**dict(new)))


@router.get("/api/customers", response_model=list[CustomerJson])
def list_customers(
    site: TheSite,
    customers: TheCustomers,
    search: Words = "",
    limit: PageSize = 100,
    offset: Count = 0,
    group: str | None = None,
) -> Any:
    """Customers in order of ID, with an exact match of the ID first."""
    found = customers.search(search, limit, offset, group=group)
    return [describe(each, site.home) for each in found]


@router.get("/api/customers/{id}", response_model=CustomerJson)
def show_customer(id: str, customers: TheCustomers) -> Any:
    return customers.describe(id)


@router.patch("/api/customers/{id}", response_model=CustomerJson)
def edit_customer(id: str, edit: Edit, site: TheSite, customers: TheCustomers) -> Any:
    """Changes the fields that are given."""
    return describe(customers.edit(id, **edit.changes()), site.home)


@router.post("/api/customers/{id}/suspend", response_model=CustomerJson)
def suspend(id: str, customers: TheCustomers) -> Any:
    """Their claims and their code are refused until they are resumed."""
    customers.suspend(id)
    return customers.describe(id)


@router.post("/api/customers/{id}/resume", response_model=CustomerJson)
def resume(id: str, customers: TheCustomers) -> Any:
    customers.resume(id)
    return customers.describe(id)


@router.post("/api/customers/{id}/exempt", response_model=CustomerJson)
def exempt(id: str, why: Literal["declined", "unable", "none"], customers: TheCustomers) -> Any:
    """They get no code, and no call asks for their voice. `declined` erases their voiceprint."""
    customers.exempt(id, why)
    return customers.describe(id)


@router.post("/api/customers/{id}/confirm", response_model=CustomerJson)
def confirm(id: str, customers: TheCustomers) -> Any:
    """Says that the new name on a held ID is the same person. A reset says that it is not."""
    customers.confirm(id)
    return customers.describe(id)


@router.delete("/api/customers/{id}", status_code=204)
def delete_customer(id: str, customers: TheCustomers) -> None:
    """Removes the customer, and everything kept of their voice."""
    customers.delete(id)


@router.post("/api/customers/{id}/unlock", response_model=CustomerJson)
def unlock(id: str, customers: TheCustomers) -> Any:
    customers.unlock(id)
    return customers.describe(id)


@router.post("/api/customers/{id}/code", dependencies=[Depends(no_body)])
def new_code(id: str, customers: TheCustomers, days: Days = None) -> EnrolmentCode:
    """Gives a new enrolment code. Any voiceprint stays in use until they enrol with it."""
    return EnrolmentCode.of(id, customers.new_code(id, days))


@router.post("/api/customers/{id}/reset")
def reset(id: str, customers: TheCustomers) -> EnrolmentCode:
    """Erases the voiceprint, digits, PIN and any lock-out, and gives a new enrolment code."""
    return EnrolmentCode.of(id, customers.reset(id))
