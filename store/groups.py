"""Groups of customers who share their hours."""

from typing import NamedTuple

from sqlalchemy import func, select

from voiceline.store.database import Transaction
from voiceline.store.schema import customers, groups


class Group(NamedTuple):
    name: str
    hours: str
    members: int


def names(tx: Transaction) -> list[str]:
    return list(tx.sql.scalars(select(groups.c.name)))


def every(tx: Transaction) -> list[Group]:
    query = select(groups.c.name, groups.c.hours, func.count(customers.c.id))
    query = query.outerjoin_from(groups, customers).group_by(groups.c.name).order_by(groups.c.name)
    return [Group._make(row) for row in tx.sql.execute(query)]


def save(tx: Transaction, name: str, hours: str) -> None:
    values = {"hours": hours}
    if not tx.sql.execute(groups.update().where(groups.c.name == name), values).rowcount:
        tx.sql.execute(groups.insert(), {"name": name, **values})


def rename(tx: Transaction, old: str, new: str, hours: str) -> None:
    save(tx, new, hours)
    tx.sql.execute(customers.update().where(customers.c.group == old).values(group=new))
    delete(tx, old)


def delete(tx: Transaction, name: str) -> None:
    tx.sql.execute(groups.delete().where(groups.c.name == name))
