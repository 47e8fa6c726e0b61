"""Digits, challenges and PINs; each voiceprint's phrase; each verdict's factors; the next key."""

import sqlalchemy as sa
from alembic import op

from voiceline.store.folding import folded

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "digit_templates",
        _customer_in("customers.id"),
        sa.Column("engine", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("enrolled_at", sa.Double(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Index("digit_templates_by_age", "engine", "enrolled_at"),
    )
    op.create_table(
        "digit_neighbours",
        _customer_in("digit_templates.customer"),
        _customer_in("digit_templates.customer", "neighbour"),
        sa.Column("kinship", sa.Double(), nullable=False),
        sa.Index("ix_digit_neighbours_neighbour", "neighbour"),
    )
    op.create_table(
        "challenges",
        _customer_in("customers.id"),
        sa.Column("issued_at", sa.Double(), nullable=False),
        sa.Column("this_hour", sa.Integer(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "pins",
        _customer_in("customers.id"),
        sa.Column("set_at", sa.Double(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
    )

    op.create_table(
        "groups",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("hours", sa.Text(), nullable=False),
        sa.Column("restricted_at", sa.Double(), nullable=False),
    )
    op.add_column("customers", sa.Column("suspended_by", sa.Text()))
    op.add_column("customers", sa.Column("ends_at", sa.Double()))
    op.add_column("customers", sa.Column("hours", sa.Text()))
    # Alembic would add the foreign key in a second statement, which SQLite does not have.
    op.execute('ALTER TABLE customers ADD COLUMN "group" TEXT REFERENCES groups (name)')
    op.add_column("customers", sa.Column("restricted_at", sa.Double()))

    _add_text("customers", "folded_name", "")
    _add_text("customers", "folded_note", "")
    people = op.get_bind().execute(sa.text("SELECT id, name, note FROM customers"))
    if rows := [
        {"id": id, "name": folded(name), "note": folded(note)} for id, name, note in people
    ]:
        fold = "UPDATE customers SET folded_name = :name, folded_note = :note WHERE id = :id"
        op.get_bind().execute(sa.text(fold), rows)

    op.create_table(
        "alerts",
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False, index=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("line", sa.Text()),
        sa.Column("call", sa.Text()),
        sa.Column("call_at", sa.Double()),
    )
    alert = sa.ForeignKey("alerts.serial", ondelete="CASCADE")
    op.create_table(
        "alert_outbox",
        sa.Column("alert", sa.BigInteger(), alert, primary_key=True),
        sa.Column("due_at", sa.Double(), nullable=False, index=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
    )

    # Format 1 did not note phrases, so its customers are taken to have the one now in the settings.
    _add_text("voiceprints", "phrase", "")
    phrase = op.get_context().opts["phrase"]
    op.execute(sa.text("UPDATE voiceprints SET phrase = :phrase").bindparams(phrase=phrase))
    op.create_index("ix_voiceprints_phrase", "voiceprints", ["phrase"])

    _add_text("fingerprints", "factor", "phrase")
    _add_text("fingerprints", "kind", "owner")
    op.execute("UPDATE fingerprints SET kind = 'enrolment' WHERE call IS NULL")

    # A default fills in a long log at once, and nearly all of its entries were scored.
    _add_text("calls", "factors", "phrase")
    op.execute("UPDATE calls SET factors = '' WHERE score IS NULL")
    op.add_column("calls", sa.Column("transfer", sa.Text()))

    op.create_index("audit_by_subject", "audit", ["subject", "serial"])

    op.add_column("tokens", sa.Column("made_by", sa.Text()))
    op.execute(
        "UPDATE tokens SET made_by = (SELECT min(actor) FROM audit WHERE action = 'issue'"
        " AND subject = tokens.name || ' (' || tokens.scope || ', ' || tokens.id || ')')"
    )

    op.alter_column("installation", "aged_to", new_column_name="expired_until")
    op.add_column("installation", sa.Column("next_key_id", sa.Text()))
    op.add_column("installation", sa.Column("next_key", sa.LargeBinary()))

    # The planner's statistics quote rows, and outlive them. Setting a type drops those it has.
    if op.get_context().dialect.name == "postgresql":
        names = [("customers", name) for name in ("name", "note", "folded_name", "folded_note")]
        for table, column in *names, ("calls", "caller_id"):
            op.execute(f"ALTER TABLE {table} ALTER {column} TYPE text")
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _customer_in(target: str, name: str = "customer") -> sa.Column[str]:
    return sa.Column(name, sa.Text(), sa.ForeignKey(target, ondelete="CASCADE"), primary_key=True)


def _add_text(table: str, name: str, default: str) -> None:
    op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=default))
