"""Groups of customers who share weekly hours. Each change goes into the audit log."""

from voiceline.ivr.admin.details import NONE, group_among
from voiceline.ivr.errors import ConflictError, InputError, NotFoundError
from voiceline.ivr.home import Home
from voiceline.ivr.times.hours import checked_hours
from voiceline.store import audit, groups
from voiceline.store.groups import Group

MAX_NAME = 60


class Groups:
    def __init__(self, home: Home, actor: str = "python") -> None:
        """`actor` is who the audit log will name."""
        self._home = home
        self._actor = actor

    def set(
        self, name: str, hours: str, zone: str | None = None, *, was: str | None = None
    ) -> Group:
        """Make a group, or change its hours.

        With `was`, only the group of that name is changed, and renamed. An empty one only makes.
        """
        name, hours = name.strip(), checked_hours(hours, zone)
        if not (0 < len(name) <= MAX_NAME and name.isprintable()) or name.lower() == NONE:
            rule = f"1 to {MAX_NAME} printable characters other than {NONE!r}"
            raise InputError(f"a group's name is {rule}, not {name!r:.70}")
        with self._home.store.writing(alone=True) as tx:
            known = groups.names(tx)
            same, old = group_among(known, name), group_among(known, was or "")
            if was and not old:
                raise NotFoundError(f"there is no group {was!r:.70}")
            if was is not None and same not in (None, old):
                raise ConflictError(f"there is already a group {same!r}")
            if old and old != name:
                groups.rename(tx, old, name, hours)
                audit.note(tx, self._actor, "rename group", f"{old}: {name}")
            else:
                groups.save(tx, name := same or name, hours)
            audit.note(tx, self._actor, "set group", f"{name}: {hours}")
            return next(group for group in groups.every(tx) if group.name == name)

    def all(self) -> list[Group]:
        with self._home.store.reading() as tx:
            return groups.every(tx)

    def delete(self, name: str) -> None:
        """Only an empty group can go, since its members would be left free to come at any hour."""
        with self._home.store.writing(alone=True) as tx:
            members = {group.name: group.members for group in groups.every(tx)}
            if not (known := group_among(members, name)):
                raise NotFoundError(f"there is no group {name!r:.70}")
            if members[known]:
                raise ConflictError(
                    f"the group {known!r} still has members ({members[known]} in all)"
                )
            groups.delete(tx, known)
            audit.note(tx, self._actor, "delete group", known)
