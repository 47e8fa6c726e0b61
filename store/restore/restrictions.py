"""Suspensions, end dates and hours: a restore may add to them, but never takes one away."""

from collections.abc import Collection

from sqlalchemy import select

from voiceline.store import audit
from voiceline.store.copying import Row, rows_with
from voiceline.store.customers import BY_OPERATOR, RESTRICTING, update
from voiceline.store.database import Transaction
from voiceline.store.restore.history import actions
from voiceline.store.restore.plan import NEVER
from voiceline.store.schema import customers, groups

ACTIONS = "suspend", "restrict"


def take_groups(backup: Transaction, store: Transaction, *, backup_has_news: bool) -> None:
    """Before any customer comes back, since they may be members."""
    ours = {group.name: group.hours for group in store.sql.execute(select(groups))}
    for group in backup.sql.execute(select(groups)).mappings().all():
        if group["name"] not in ours:
            store.sql.execute(groups.insert(), dict(group))
        elif backup_has_news:
            store.sql.execute(groups.update().where(groups.c.name == group["name"]), dict(group))


def keep_restrictions(
    backup: Transaction, store: Transaction, undeleted: Collection[str], actor: str
) -> list[str]:
    """Add what only the backup knows of, and give those who had to be suspended.

    Deleting a customer lost any restriction made since the backup, though the audit log still says
    that there was one. Such a customer comes back suspended.
    """
    ours, theirs = actions(store, *ACTIONS).keys(), actions(backup, *ACTIONS).keys()
    lost = {id for *_, id in ours - theirs}.intersection(undeleted)
    suspended = []
    for rows in rows_with(backup, customers, "id", {id for *_, id in theirs - ours} | {*undeleted}):
        then = {row["id"]: row for row in rows}
        for present in rows_with(store, customers, "id", then):
            for now in present:
                id, columns = now["id"], _stricter(now, then[now["id"]])
                if id in lost:
                    columns["suspended_by"] = BY_OPERATOR
                if columns["suspended_by"] and not now["suspended_by"]:
                    suspended.append(id)
                update(store, id, **columns)
    audit.note_each(store, actor, "suspend", suspended)
    return suspended


def _stricter(ours: Row, theirs: Row) -> Row:
    """Two sets of hours cannot be ranked, so of those the later stand."""
    scheduled = [side for side in (ours, theirs) if side["hours"] or side["group"]] or [ours]
    later = max(scheduled, key=lambda side: side["restricted_at"] or NEVER)
    suspenders = ours["suspended_by"], theirs["suspended_by"]
    return {column: later[column] for column in (*RESTRICTING, "restricted_at")} | {
        "suspended_by": BY_OPERATOR
        if BY_OPERATOR in suspenders
        else suspenders[0] or suspenders[1],
        "ends_at": min(filter(None, (ours["ends_at"], theirs["ends_at"])), default=None),
    }
