"""Which customers and enrolments a restore takes from the backup, and which it leaves.

What happened since the backup is what the store's audit log has and the backup's lacks, so no
clock is trusted. Times are compared only if the backup also knows things that the store does not,
because it is the newer of the two or is from another home.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sqlalchemy import select

from voiceline.store.database import Transaction
from voiceline.store.restore.history import actions
from voiceline.store.schema import customers, digit_templates, pins, voiceprints

FACTORS = voiceprints.c.enrolled_at, digit_templates.c.enrolled_at, pins.c.set_at
"""The tables of an enrolment, each by the column that tells one enrolment from another."""

ERASING = "delete", "reset", "expire", "revert"
"""The actions in the audit log after which an earlier enrolment must not come back by itself."""

NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class Plan:
    """Each customer of either side is in one of these lists."""

    repaired: list[str] = field(default_factory=list)
    """Enrolled as they were in the backup, whose templates replace theirs."""

    replaced: list[str] = field(default_factory=list)
    """Given the backup's enrolment in place of another, or of none."""

    brought_back: list[str] = field(default_factory=list)
    """Missing from the store."""

    removed: list[str] = field(default_factory=list)
    """Missing from the backup."""

    kept_changed: list[str] = field(default_factory=list)
    """Their enrolment has been erased, replaced or added to since, and stays so."""

    kept_added: list[str] = field(default_factory=list)
    kept_deleted: list[str] = field(default_factory=list)

    suspended: list[str] = field(default_factory=list)
    """Besides being in a list above: suspended by the restore, so that no restriction is lost."""


class Side:
    """What the store or the backup says of its customers."""

    def __init__(self, tx: Transaction, other: Transaction) -> None:
        everyone = tx.sql.execute(select(*customers.c["id", "added_at"]))
        self.added: dict[str, datetime] = {id: at for id, at in everyone}  # noqa: C416
        self._enrolments: dict[str, dict[str, datetime]] = {}
        for made_at in FACTORS:
            for id, at in tx.sql.execute(select(made_at.table.c.customer, made_at)):
                self._enrolments.setdefault(id, {})[made_at.table.name] = at
        news = sorted(actions(tx, *ERASING).keys() - actions(other, *ERASING).keys())
        self.erased = {id: at for at, _, id in news}
        """When it erased an enrolment, unknown to the other side. So with the next two."""

        self.deleted = {id: at for at, action, id in news if action == "delete"}
        self.expired = {id for _, action, id in news if action == "expire"}

    def enrolment(self, id: str) -> dict[str, datetime]:
        """When each of a customer's factors was made, by its table."""
        return self._enrolments.get(id, {})

    def last_change(self, id: str) -> datetime:
        return max([*self.enrolment(id).values(), self.erased.get(id, NEVER)])


def plan(store: Side, backup: Side, revert: Collection[str], *, backup_has_news: bool) -> Plan:
    """Those in `revert` become as the backup has them, whatever has happened since."""

    def keeps_enrolment(id: str) -> bool:
        changed = not store.enrolment(id).items() <= backup.enrolment(id).items()
        overtaken = backup_has_news and backup.last_change(id) > store.last_change(id)
        return id in store.erased or (changed and not overtaken)

    made = Plan()
    for id in sorted(store.added.keys() | backup.added.keys()):
        if id not in backup.added:
            gone = id in revert or backup.deleted.get(id, NEVER) > store.added[id]
            (made.removed if gone else made.kept_added).append(id)
        elif id in store.deleted and id not in revert and store.added.get(id) != backup.added[id]:
            made.kept_deleted.append(id)  # if the ID is in use again, it may be someone else's
        elif id not in store.added:
            made.brought_back.append(id)
        elif store.enrolment(id) == backup.enrolment(id):
            made.repaired.append(id)
        elif id not in revert and keeps_enrolment(id):
            made.kept_changed.append(id)
        else:
            made.replaced.append(id)
    return made
