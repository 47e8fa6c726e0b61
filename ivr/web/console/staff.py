"""Many customers at once: a staff list, and codes for a mail merge."""

import hashlib
import re
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from voiceline.ivr.admin.codes import MAX_DAYS, Invitation, kept_out
from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.admin.problems import ListError
from voiceline.ivr.admin.staff_list import Layout, StaffList
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.console.spreadsheets import workbook
from voiceline.ivr.web.limits import MAX_UPLOAD
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.shapes import Count, Fields
from voiceline.ivr.web.site import TheCustomers, TheGroups, TheSite, TheToken

router = APIRouter()

SAMPLE = 5
"""Rows that a preview shows as they were read."""

LABELS = {
    "update": "Update those who exist",
    "suspend_missing": "Suspend those who are not listed",
    "id_column": "ID column",
    "name_columns": "Name columns",
    "note_column": "Note column",
    "email_column": "Email column",
    "status_column": "Status column",
    "active_statuses": "Active statuses",
    "group_column": "Group column",
    "ends_column": "Last day column",
    "date_order": "Order of a date",
    "id_digits": "Digits in an ID",
    "max_suspended": "Most to suspend",
    "zone": "Time zone",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "one_off": "Do not remember these options",
}
JOINED = "name_columns", "active_statuses"
"""Fields that take several values, with a plus between them."""


class ImportForm(Fields):
    file: UploadFile
    previewed: str = ""
    """The digest of the preview that the operator agreed to."""

    update: bool = False
    suspend_missing: bool = False
    one_off: bool = False
    max_suspended: Count | None = None
    id_column: str | None = None
    name_columns: str = ""
    note_column: str | None = None
    email_column: str | None = None
    status_column: str | None = None
    active_statuses: str = ""
    group_column: str | None = None
    ends_column: str | None = None
    date_order: str | None = None
    id_digits: int | None = None
    zone: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def layout(self) -> dict[str, Any]:
        fields = {name: value for name, value in self if name in Layout.__annotations__}
        return fields | {n: [*filter(None, re.split(r"\s*\+\s*", fields[n]))] for n in JOINED}


class CodesForm(Fields):
    days: float | None = None
    renew: bool = False


@router.get("/import")
def import_form(request: Request, customers: TheCustomers) -> Response:
    last = {n: " + ".join(it) if n in JOINED else it for n, it in customers.last_import().items()}
    return page(request, "import.html", labels=LABELS, last=last, megabytes=MAX_UPLOAD >> 20)


@router.post("/import")
async def import_list(
    request: Request,
    site: TheSite,
    token: TheToken,
    customers: TheCustomers,
    groups: TheGroups,
    form: Annotated[ImportForm, Form()],
) -> Response:
    def work() -> Response:
        try:
            outcome = _import(customers, form, [group.name for group in groups.all()])
        except InputError as error:
            problems = error.problems if isinstance(error, ListError) else [str(error)]
            return page(request, "imported.html", 422, errors=[*map(_naming_fields, problems)])
        return page(request, "imported.html", errors=[], **outcome)

    return await site.upload_workers.run(token.id, work)


@router.get("/codes")
def codes_form(request: Request, site: TheSite, customers: TheCustomers) -> Response:
    waiting, settings = customers.count(only="not_enrolled"), site.home.settings
    terms: dict[str, Any] = {
        "hours": settings.code_hours,
        "most_days": MAX_DAYS,
        "kept_out": kept_out(site.home),
    }
    return page(request, "codes.html", waiting=waiting, **terms)


@router.post("/codes")
def invite_all(customers: TheCustomers, form: Annotated[CodesForm, Form()]) -> Response:
    invitations = customers.invite_all(form.days, renew=form.renew)
    # Not CSV, since a mail merge would print the ="..." that keeps an ID's leading zeros.
    return workbook("codes", Invitation._fields, (it.as_row(for_letter=True) for it in invitations))


def _import(customers: Customers, form: ImportForm, groups: list[str]) -> dict[str, Any]:
    """Nothing changes unless the file, the options and the changes are still those previewed."""
    data, layout = form.file.file.read(), form.layout()
    options = layout | form.model_dump(include={"update", "suspend_missing", "max_suspended"})
    run = partial(customers.import_list, data, **options)
    changes = run(dry_run=True)
    digest = hashlib.sha256(data + repr((options, changes)).encode()).hexdigest()
    if form.previewed == digest:
        return {"changes": run(remember=not form.one_off), "done": True}
    sample = islice(StaffList(data, "the list", Layout(**layout)).people(groups), SAMPLE)
    preview = {"digest": digest, "sample": list(sample), "outdated": bool(form.previewed)}
    return {"changes": changes, "done": False, **preview}


def _naming_fields(message: str) -> str:
    """Reword a message so that it names the form's fields, not the command's options."""
    for field, label in LABELS.items():
        message = message.replace(
            f"--{field.replace('_', '-').replace('statuses', 'status')}", f"“{label}”"
        )
    return message
