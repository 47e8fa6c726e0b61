"""Changing a customer's details and hours, and the groups that share hours."""

from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel, Json

from voiceline.ivr.admin.details import NONE
from voiceline.ivr.admin.groups import Groups
from voiceline.ivr.errors import InputError, NotFoundError
from voiceline.ivr.times.moments import day_of
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import TheCustomers, TheGroups
from voiceline.store.groups import Group

router = APIRouter()
Field = Annotated[str, Form()]


class EditForm(BaseModel):
    was: Json[dict[str, str]]
    """What the form showed at first."""

    name: str = ""
    note: str = ""
    email: str = ""
    group: str = ""
    ends: str = ""
    hours: str = ""

    def typed(self) -> dict[str, str]:
        return {name: text.replace("\r\n", "\n").strip() for name, text in self if name != "was"}

    def changes(self) -> dict[str, str]:
        """Only the edited fields, so that a page left open does not undo others' later changes."""
        return {
            name: text if name in ("name", "note") else text or NONE
            for name, text in self.typed().items()
            if text.split() != self.was.get(name, "").split()
        }


@router.get("/customers/{id}/edit")
def edit_form(id: str, request: Request, customers: TheCustomers, groups: TheGroups) -> Response:
    customer = customers.show(id)
    last_moment = customer.ends_at and customer.ends_at - timedelta(seconds=1)
    was = {
        "name": " ".join(customer.name.split()),  # as a field of one line shows it
        "note": customer.note,
        "email": customer.email,
        "group": customer.group or "",
        "ends": str(day_of(last_moment, None)) if last_moment else "",
        "hours": customer.hours or "",
    }
    return page(request, "edit.html", id=id, was=was, typed=was, groups=groups.all(), error="")


@router.post("/customers/{id}/edit")
def edit(
    id: str,
    request: Request,
    customers: TheCustomers,
    groups: TheGroups,
    edit: Annotated[EditForm, Form()],
) -> Response:
    try:
        if changes := edit.changes():
            customers.edit(id, **changes)
    except InputError as error:
        form = {"id": id, "was": edit.was, "typed": edit.typed(), "groups": groups.all()}
        return page(request, "edit.html", 422, **form, error=str(error))
    return RedirectResponse(f"/customers/{id}", 303)


@router.get("/groups")
def list_groups(request: Request, groups: TheGroups, name: str = "") -> Response:
    """List the groups. If one is named, fill in the form with it."""
    chosen = next((group for group in groups.all() if group.name == name), Group("", "", 0))
    return _groups(request, groups, name=chosen.name, hours=chosen.hours, was=chosen.name)


@router.post("/groups")
def set_group(
    request: Request, groups: TheGroups, name: Field = "", hours: Field = "", was: Field = ""
) -> Response:
    try:
        group = groups.set(name, hours, was=was)
    except InputError as error:
        return _groups(request, groups, name=name, hours=hours, was=was, error=str(error))
    return _groups(request, groups, done=f"The group {group.name} was saved.")


@router.post("/groups/delete")
def delete_group(request: Request, groups: TheGroups, name: Field = "") -> Response:
    with suppress(NotFoundError):
        groups.delete(name)
    return _groups(request, groups, done=f"The group {name} was deleted.")


def _groups(request: Request, groups: Groups, **given: str) -> Response:
    texts = dict.fromkeys(("name", "hours", "was", "error", "done"), "") | given
    return page(
        request, "groups.html", 422 if texts["error"] else 200, groups=groups.all(), **texts
    )
