"""Groups of customers who share weekly hours."""

from typing import Any

from fastapi import APIRouter

from voiceline.ivr.web.shapes import GroupHours, GroupJson
from voiceline.ivr.web.site import TheGroups

router = APIRouter()


@router.get("/api/groups", response_model=list[GroupJson])
def list_groups(groups: TheGroups) -> Any:
    return [group._asdict() for group in groups.all()]


@router.put("/api/groups/{name:path}", response_model=GroupJson)
def set_group(name: str, new: GroupHours, groups: TheGroups) -> Any:
    """Makes a group, or changes its hours."""
    return groups.set(name, new.hours, new.zone)._asdict()


@router.delete("/api/groups/{name:path}", status_code=204)
def delete_group(name: str, groups: TheGroups) -> None:
    """Removes a group, if it has no members."""
    groups.delete(name)
