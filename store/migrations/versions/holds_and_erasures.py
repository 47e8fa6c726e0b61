"""Held IDs, and what a restore needs to know: what was erased, and which backups were made."""

import time

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("customers", sa.Column("former_name", sa.Text()))
    if op.get_context().dialect.name == "postgresql":  # statistics would outlive a deleted name
        op.execute("ALTER TABLE customers ALTER former_name SET STATISTICS 0")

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
