"""Inviting operators, changing their roles, and removing them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from voiceline.ivr.admin.access import Access, actor_of
from voiceline.ivr.admin.operators import Operators, checked_role
from voiceline.ivr.errors import InputError
from voiceline.ivr.web.console.access import Field, Made, access_page
from voiceline.ivr.web.pages import page
from voiceline.ivr.web.site import TheSite, TheToken

router = APIRouter()
Ticked = Annotated[list[str], Form(default_factory=list)]


@router.post("/access/invite")
def invite(
    request: Request, site: TheSite, token: TheToken, name: Field = "", role: Field = ""
) -> Response:
    try:
        secret = Access(site.home, actor_of(token)).invite(name, checked_role(role), only_new=True)
    except InputError as error:
        return access_page(request, site, error=str(error), typed={"name": name, "role": role})
    return access_page(request, site, made=[Made(name, "console", secret)])


@router.post("/access/link")
def new_link(request: Request, site: TheSite, token: TheToken, name: Field = "") -> Response:
    name = Operators(site.home).show(name).name  # an old page must not bring a leaver back
    secret = Access(site.home, actor_of(token)).invite(name)
    return access_page(request, site, made=[Made(name, "console", secret)])


@router.post("/access/role")
def set_role(
    request: Request, site: TheSite, token: TheToken, name: Field = "", role: Field = ""
) -> Response:
    try:
        Operators(site.home, actor_of(token)).set_role(name, role)
    except InputError as error:
        return access_page(request, site, error=str(error))
    return access_page(request, site, done=f"{name} is now an {role}.")


@router.get("/access/remove")
def confirm(request: Request, site: TheSite, token: TheToken, name: str = "") -> Response:
    operators = Operators(site.home)
    leaver = operators.show(name)
    invited = [each for each in operators.invited_by(leaver.name) if each.name != token.operator]
    theirs = operators.holdings(leaver.name)
    return page(request, "remove.html", leaver=leaver, theirs=theirs, invited=invited)


@router.post("/access/remove")
def remove(
    request: Request, site: TheSite, token: TheToken, name: Ticked, keep: Ticked
) -> Response:
    """`keep` has the IDs of the tokens that the admin who does this takes over."""
    made = []
    try:
        if not name:
            raise InputError("name an operator to remove")
        for id in keep:
            old, secret = Access(site.home, actor_of(token)).hand_over(id)
            made.append(Made(old.name, old.scope, secret))
        ended = Operators(site.home, actor_of(token)).remove(*name)
    except InputError as error:
        return access_page(request, site, error=f"nobody was removed: {error}", made=made)
    return access_page(request, site, done=f"Removed {', '.join(name)}.", ended=ended, made=made)
