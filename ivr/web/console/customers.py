"""The list of customers, and each one's page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from voiceline.ivr.admin.customers import Customers, Person
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.console.charts import score_chart
from voiceline.ivr.web.csv_files import csv_file
from voiceline.ivr.web.pages import PAGE_SIZE, page
from voiceline.ivr.web.shapes import Count, NewCustomer, Words
from voiceline.ivr.web.site import Site, TheCustomers, TheSite
from voiceline.store import calls
from voiceline.store.customers import Code

router = APIRouter()

PLOTTED = 200
"""The most calls in a customer's plot."""


@router.get("/customers")
def search(
    request: Request, customers: TheCustomers, search: Words = "", offset: Count = 0
) -> Response:
    return _list(request, customers, search, offset)


@router.get("/customers.csv")
def export_list(customers: TheCustomers) -> Response:
    return csv_file("customers", Person._fields, [customers.export_list()])


@router.post("/customers")
def add(
    request: Request, site: TheSite, customers: TheCustomers, new: Annotated[NewCustomer, Form()]
) -> Response:
    person = Person(new.id.strip(), new.name.strip(), new.note.strip())
    try:
        code = customers.add(*person)
    except InputError as error:
        return _list(request, customers, typed=person, error=str(error))
    return _one(request, site, customers, person.id, code)


@router.get("/customers/{id}")
def show(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id)


@router.post("/customers/{id}/code")
def new_code(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id, customers.new_code(id))


@router.post("/customers/{id}/reset")
def reset(id: str, request: Request, site: TheSite, customers: TheCustomers) -> Response:
    return _one(request, site, customers, id, customers.reset(id))


@router.post("/customers/{id}/unlock")
def unlock(id: str, customers: TheCustomers) -> Response:
    customers.unlock(id)
    return RedirectResponse(f"/customers/{id}", 303)


@router.post("/customers/{id}/delete")
def delete(id: str, customers: TheCustomers) -> Response:
    customers.delete(id)
    return RedirectResponse("/customers", 303)


def _list(
    request: Request,
    customers: Customers,
    words: str = "",
    offset: int = 0,
    typed: Person | None = None,
    error: str = "",
) -> Response:
    found = customers.search(words, PAGE_SIZE + 1, offset)
    return page(
        request,
        "customers.html",
        422 if error else 200,
        customers=found[:PAGE_SIZE],
        next_offset=offset + PAGE_SIZE if len(found) > PAGE_SIZE else None,
        typed=typed or Person(""),
        error=error,
    )


def _one(
    request: Request, site: Site, customers: Customers, id: str, code: Code | None = None
) -> Response:
    """A code is shown only in answer to the request that made it."""
    customer = customers.show(id)
    with site.home.store.reading() as tx:
        verdicts = calls.search(tx, customer=id, limit=PLOTTED)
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
