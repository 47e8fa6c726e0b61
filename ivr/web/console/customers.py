"""The list of customers, and each one's page."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response

from voiceline.ivr.admin.customers import Customers, Person
from voiceline.ivr.errors import InputError, UnknownCustomerError
from voiceline.ivr.web.console.charts import score_chart
from voiceline.ivr.web.console.spreadsheets import spreadsheet
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Count, Fields, NewCustomer, Words
from voiceline.ivr.web.site import Site, TheCustomers, TheSite
from voiceline.store.customers import Code, Only

router = APIRouter()

PLOTTED = 200
"""The most calls in a customer's plot."""


class Search(Fields):
    search: Words = ""
    only: Only | None = None
    group: str | None = None
    offset: Count = 0


Wanted = Annotated[Search, Query()]


@router.get("/customers")
def search(request: Request, customers: TheCustomers, wanted: Wanted) -> Response:
    return _list(request, customers, wanted)


@router.get("/customers.csv")
def export_list(customers: TheCustomers, wanted: Wanted) -> Response:
    people = customers.export_list(wanted.search, wanted.only, wanted.group)
    return spreadsheet("customers", Person._fields, [people])


@router.post("/customers")
def add(
    request: Request, site: TheSite, customers: TheCustomers, new: Annotated[NewCustomer, Form()]
) -> Response:
    person = Person(new.id.strip(), new.name.strip(), new.note.strip(), new.email.strip())
    try:
        code = customers.add(*person[:3], email=person.email)
    except InputError as error:
        return _list(request, customers, Search(), typed=person, error=str(error))
    return _one(request, site, customers, person.id, code)


@router.get("/customers/{id}")
def show(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id)


@router.post("/customers/{id}/export")
def export(id: str, customers: TheCustomers) -> Response:
    saved = {"Content-Disposition": f'attachment; filename="customer-{id}.json"'}
    return JSONResponse(customers.export(id), headers=saved)


@router.post("/customers/{id}/code")
def new_code(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id, customers.new_code(id))


@router.post("/customers/{id}/reset")
def reset(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id, customers.reset(id))


@router.post("/customers/{id}/unlock")
def unlock(id: str, customers: TheCustomers) -> Response:
    customers.unlock(id)
    return RedirectResponse(f"/customers/{id}?done=unlock", 303)


@router.post("/customers/{id}/suspend")
def suspend(id: str, customers: TheCustomers) -> Response:
    customers.suspend(id)
    return RedirectResponse(f"/customers/{id}?done=suspend", 303)


@router.post("/customers/{id}/resume")
def resume(id: str, customers: TheCustomers) -> Response:
    customers.resume(id)
    return RedirectResponse(f"/customers/{id}?done=resume", 303)


@router.post("/customers/{id}/confirm")
def confirm(id: str, customers: TheCustomers) -> Response:
    customers.confirm(id)
    return RedirectResponse(f"/customers/{id}?done=confirm", 303)


@router.post("/customers/{id}/exempt")
def exempt(id: str, why: Annotated[str, Form()], customers: TheCustomers) -> Response:
    customers.exempt(id, why)
    return RedirectResponse(f"/customers/{id}", 303)


@router.post("/customers/{id}/delete")
def delete(id: str, request: Request, customers: TheCustomers) -> Response:
    who = id
    with suppress(UnknownCustomerError):  # gone already, which is what was asked for
        who = f"{id} {customers.show(id).name}".strip()
        customers.delete(id)
    return _list(request, customers, Search(), deleted=who)


def _list(
    request: Request,
    customers: Customers,
    wanted: Search,
    typed: Person | None = None,
    error: str = "",
    deleted: str = "",
) -> Response:
    return page(
        request,
        "customers.html",
        422 if error else 200,
        customers=customers.search(
            wanted.search, PAGE_SIZE, wanted.offset, wanted.only, wanted.group
        ),
        total=customers.count(wanted.search, wanted.only, wanted.group),
        wanted=wanted,
        typed=typed or Person(""),
        error=error,
        deleted=deleted,
    )


def _one(
    request: Request, site: Site, customers: Customers, id: str, code: Code | None = None
) -> Response:
    """A code is shown only in answer to the request that made it."""
    customer = customers.show(id)
    verdicts = customers.calls(id, PLOTTED)
    chart = score_chart(verdicts[::-1])
    return page(
        request,
        "customer.html",
        customer=customer,
        code=code,
        settings=site.home.settings,
        chart=chart,
        verdicts=verdicts[:10],
    )
