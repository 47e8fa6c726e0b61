"""Held IDs, operators, closed alerts, and what a restore needs: erasures and backups made."""

import time

import sqlalchemy as sa
from alembic import op

from voiceline.store.folding import folded

revision = "3"
down_revision = "2"


def upgrade() -> None:
    _add_to_customers()
    _make_audit_searchable()
    op.add_column("installation", sa.Column("import_options", sa.Text()))

    _give_tokens_to_operators()

    op.add_column("calls", sa.Column("unusable", sa.Text()))
    op.create_index("calls_by_caller", "calls", ["caller_id", "at", "serial"])
    op.add_column("alerts", sa.Column("over_at", sa.Double()))
    op.add_column("alerts", sa.Column("closed_at", sa.Double()))
    op.add_column("alerts", sa.Column("closed_by", sa.Text()))
    op.add_column("alerts", sa.Column("note", sa.Text()))
    for name in "customer", "other_customer", "caller_id":
        op.add_column("alerts", sa.Column(name, sa.Text()))
    op.execute(
        "UPDATE alerts SET caller_id = (SELECT max(caller_id) FROM calls"
        " WHERE calls.call = alerts.call AND calls.at = alerts.call_at) WHERE kind = 'many_ids'"
    )
    op.create_index("alerts_by_closing", "alerts", ["closed_at", "serial"])
    op.create_index("alerts_by_call", "alerts", ["call"])

    op.drop_column("groups", "restricted_at")

    # An answered challenge was kept with no digits, so it is just a nonce and a tag.
    op.execute("DELETE FROM challenges WHERE length(sealed) = 28")
    op.drop_column("challenges", "this_hour")

    # Earlier formats have these facts only in the audit log.
    op.create_table(
        "erasures",
        sa.Column("customer", sa.Text(), primary_key=True),
        sa.Column("times", sa.Integer(), nullable=False),
        sa.Column("restricted_at", sa.Double()),
    )
    op.execute(
        "INSERT INTO erasures SELECT subject, count(*),"
        " (SELECT max(at) FROM audit AS other WHERE other.subject = audit.subject"
        "  AND other.action IN ('suspend', 'restrict'))"
        " FROM audit WHERE action IN ('delete', 'reset', 'expire', 'revert') GROUP BY subject"
    )

    op.create_table("lineage", sa.Column("at", sa.Double(), primary_key=True))
    marks = sa.text(
        "INSERT INTO lineage SELECT coalesce(min(at), :now) FROM audit"
        " UNION SELECT at FROM audit WHERE action = 'backup'"
    )
    op.execute(marks.bindparams(now=time.time()))


def _add_to_customers() -> None:
    op.add_column("customers", sa.Column("former_name", sa.Text()))
    op.add_column("customers", sa.Column("email", sa.Text(), nullable=False, server_default=""))
    op.add_column("customers", sa.Column("exempt", sa.Text()))
    op.add_column("customers", sa.Column("listed_end", sa.Double()))
    op.add_column("customers", sa.Column("invited_at", sa.Double()))
    op.execute(
        "UPDATE customers SET invited_at = (SELECT min(at) FROM audit"
        " WHERE subject = customers.id AND action = 'code' AND at >= customers.added_at)"
    )
    if op.get_context().dialect.name == "postgresql":  # statistics would outlive a deleted name
        for column in "former_name", "email":
            op.execute(f"ALTER TABLE customers ALTER {column} SET STATISTICS 0")


def _make_audit_searchable() -> None:
    op.add_column("audit", sa.Column("folded", sa.Text(), nullable=False, server_default=""))
    sql = op.get_bind()
    entries = sql.execute(sa.text("SELECT serial, actor, action, subject FROM audit"))
    if rows := [{"serial": serial, "text": folded(" ".join(rest))} for serial, *rest in entries]:
        sql.execute(sa.text("UPDATE audit SET folded = :text WHERE serial = :serial"), rows)


def _give_tokens_to_operators() -> None:
    """Everyone who could use the console becomes an admin, and owns what they made there."""
    # A sign-in that has a parent was made with an API token, which no longer opens the console.
    kept = sa.text(
        "SELECT id, digest, name, scope, issued_at, expires_at, made_by FROM tokens"
        " WHERE parent IS NULL ORDER BY issued_at"
    )
    rows = [dict(row) for row in op.get_bind().execute(kept).mappings()]
    people: dict[str, dict[str, object]] = {}
    for row in rows:
        place, _, maker = (row["made_by"] or "").partition(":")
        is_sign_in = row["scope"].startswith("console")
        name = row["name"] if is_sign_in else maker if place == "console" else "operator"
        row["operator"] = name
        new = {"name": name, "role": "admin", "added_at": row["issued_at"], "failures": 0}
        person = people.setdefault(name, new | {"invited_by": None})
        if is_sign_in:
            person["invited_by"] = row["made_by"]

    op.drop_table("tokens")
    operators = op.create_table(
        "operators",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("invited_by", sa.Text()),
        sa.Column("password", sa.Text()),
        sa.Column("identity", sa.Text()),
        sa.Column("signed_in_at", sa.Double()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("locked_until", sa.Double()),
    )
    owner = sa.ForeignKey("operators.name", ondelete="CASCADE")
    tokens = op.create_table(
        "tokens",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False, unique=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("issued_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.Column("operator", sa.Text(), owner, nullable=False),
        sa.Column("made_by", sa.Text()),
    )
    op.bulk_insert(operators, list(people.values()))
    op.bulk_insert(tokens, rows)
