"""Carrying out a restore's plan. Lock-outs, suspensions, tokens and codes stay the store's own."""

from collections.abc import Collection

from sqlalchemy import Table, bindparam, literal, select

from voiceline.store import audit, schema
from voiceline.store.copying import batches, reseal, rows_with
from voiceline.store.customers import delete, drop_code, update
from voiceline.store.database import Transaction
from voiceline.store.erasures import erase_enrolment
from voiceline.store.restore.history import History
from voiceline.store.restore.plan import FACTORS, Plan, Side, plan
from voiceline.store.restore.restrictions import keep_restrictions, take_groups
from voiceline.store.schema import customers, tokens


def merge(
    backup: Transaction,
    store: Transaction,
    history: History,
    revert: Collection[str] | None,
    actor: str,
) -> Plan:
    """`revert` names those to make as the backup has them; None means everybody."""
    ours, theirs = Side(store, backup), Side(backup, store)
    revert = ours.added.keys() | theirs.added.keys() if revert is None else set(revert)
    made = plan(ours, theirs, revert, backup_has_news=bool(history.actions))

    for id in made.removed:
        delete(store, id)
        audit.note(store, actor, "delete", id)
    for id in made.replaced:
        erase_enrolment(store, id)
        for table in schema.codes, schema.challenges:  # they were for the enrolment that goes
            store.sql.execute(table.delete().where(table.c.customer == id))
        if id in revert:
            audit.note(store, actor, "revert", id)
    take_groups(backup, store, backup_has_news=bool(history.actions))
    for rows in rows_with(backup, customers, "id", made.brought_back):
        store.sql.execute(customers.insert(), rows)
    taken = {*made.repaired, *made.replaced, *made.brought_back}
    made.suspended = keep_restrictions(backup, store, ours.deleted.keys() & taken, actor)
    same_people = [id for id in made.kept_changed if ours.added[id] == theirs.added[id]]
    _take_details(backup, store, made.repaired + made.replaced + same_people)
    if history.actions:
        _catch_up(backup, store, history)

    arriving = made.replaced + made.brought_back
    for table in (made_at.table for made_at in FACTORS):
        _take_rows(backup, store, table, arriving)
        same = [
            id
            for id in made.repaired + same_people
            if ours.enrolment(id).get(table.name) == theirs.enrolment(id).get(table.name)
        ]
        _take_templates(backup, store, table, same)
    _take_links(backup, store, schema.neighbours, schema.voiceprints, set(arriving))
    _take_links(backup, store, schema.digit_neighbours, schema.digit_templates, set(arriving))

    deleted = ours.deleted.keys() - taken - set(same_people)
    history.add_to(store, deleted, ours.expired - taken)
    history.name_again(store, ours.deleted.keys() & set(arriving))
    return made


def _take_details(backup: Transaction, store: Transaction, ids: list[str]) -> None:
    for rows in rows_with(backup, customers, "id", ids):
        present = store.sql.execute(
            select(customers).where(customers.c.id.in_(r["id"] for r in rows))
        )
        now = {row["id"]: row for row in present.mappings()}
        for row in rows:
            accepts = filter(None, (row["accepted_at"], now[row["id"]]["accepted_at"]))
            details = {column: row[column] for column in ("name", "note", "added_at")}
            details["accepted_at"] = max(accepts, default=None)
            if not details.items() <= now[row["id"]].items():
                update(store, row["id"], **details)


def _catch_up(backup: Transaction, store: Transaction, history: History) -> None:
    """A backup newer than the store knows of later failures, codes and revocations."""
    standing = select(*customers.c["id", "failures", "locked_until"]).where(
        customers.c.failures > 0
    )
    for id, failures, until in backup.sql.execute(standing):
        fewer = customers.update().where(customers.c.id == id, customers.c.failures < failures)
        store.sql.execute(fewer.values(failures=failures, locked_until=until))
    for _, action, subject in history.actions:
        if action in ("code", "reset"):
            drop_code(store, subject)
        if action in ("revoke", "sign out"):
            store.sql.execute(tokens.delete().where(literal(subject).contains(tokens.c.id)))


def _take_rows(backup: Transaction, store: Transaction, table: Table, ids: list[str]) -> None:
    for rows in rows_with(backup, table, "customer", ids):
        for row in rows:
            reseal(row, table, backup.vault, store.vault)
        store.sql.execute(table.insert(), rows)


def _take_templates(backup: Transaction, store: Transaction, table: Table, ids: list[str]) -> None:
    """In place, so that cohorts stay, and the phrase, which a backup of format 1 does not know."""
    columns = [column for column in ("sealed", "version") if column in table.c]
    for rows in rows_with(backup, table, "customer", ids):
        for row in rows:
            reseal(row, table, backup.vault, store.vault)
        values = [{"this": row["customer"]} | {c: row[c] for c in columns} for row in rows]
        store.sql.execute(table.update().where(table.c.customer == bindparam("this")), values)


def _take_links(
    backup: Transaction, store: Transaction, links: Table, templates: Table, arriving: set[str]
) -> None:
    """Link those who arrive with each of their neighbours who is still enrolled as they were."""
    if not arriving:
        return
    enrolments = select(*templates.c["customer", "enrolled_at"])
    same = set(store.sql.execute(enrolments)) & set(backup.sql.execute(enrolments))
    enrolled = {customer for customer, _ in same}
    for rows in batches(backup, links, select(links)):
        ends = ((row, {row["customer"], row["neighbour"]}) for row in rows)
        if wanted := [row for row, pair in ends if pair <= enrolled and pair & arriving]:
            store.sql.execute(links.insert(), wanted)
