"""Notifications: who is told, and of what. A released migration never changes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "notice_targets",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("tried_at", sa.Double),
        sa.Column("seconds", sa.Double),
        sa.Column("fault", sa.Text),
    )
    op.create_table(
        "notices",
        sa.Column("target", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("holder", sa.Text),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("more", sa.Boolean, nullable=False),
    )
    unsent = sa.text("due_at IS NOT NULL")
    op.create_index(
        "notices_unsent", "notices", ["target", "due_at"], sqlite_where=unsent, postgresql_where=unsent
    )
    op.create_index("notices_age", "notices", ["at"])
