"""From format 2 to format 4."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _drop_fence()
    _share_leases()
    _index_interventions()
    op.add_column("presence", sa.Column("relayed_at", sa.Double))


def _share_leases() -> None:
    """Keep the leases of reviews and of notices in one table. A lease lasts seconds, so none is copied."""
    op.drop_table("leases")
    op.create_table(
        "leases",
        sa.Column("job", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    # The table is made anew, since SQLite drops a column only from 3.35 on.
    op.execute(
        "CREATE TEMPORARY TABLE kept AS SELECT target, key, subject, at, due_at, failures, more FROM notices"
    )
    op.drop_table("notices")
    op.create_table(
        "notices",
        sa.Column("target", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("more", sa.Boolean, nullable=False),
    )
    op.execute("INSERT INTO notices SELECT * FROM kept")
    op.drop_table("kept")
    unsent = sa.text("due_at IS NOT NULL")
    op.create_index(
        "notices_unsent", "notices", ["target", "due_at"], sqlite_where=unsent, postgresql_where=unsent
    )
    op.create_index("notices_age", "notices", ["at"])


def _drop_fence() -> None:
    """Drop the triggers that kept servers of format 1 from writing."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute("DROP TRIGGER IF EXISTS agents_fence ON agents")
        op.execute("DROP TRIGGER IF EXISTS reviews_fence ON reviews")
        op.execute("DROP FUNCTION IF EXISTS fence()")
    else:
        op.execute("DROP TRIGGER IF EXISTS agents_fence")
        op.execute("DROP TRIGGER IF EXISTS reviews_fence")


def _index_interventions() -> None:
    """Index what the operator looks for among the steps, which finds what older releases recorded too."""
    intervention = (
        "(kind IN ('prompted', 'paused', 'user_told', 'request')"
        " OR kind = 'denied' AND body NOT LIKE '%\"summary\":\"Refused %'"
        ' AND body NOT LIKE \'%"summary":"Denied: the agent is held"%\''
        " OR kind = 'turn_ended' AND body LIKE '%\"sent_back\":%\"set\":%'"
        ' OR kind = \'check_in\' AND (body LIKE \'%"verdict":"guide"%"set":%\''
        ' OR body LIKE \'%"verdict":"reject"%"set":%\' AND body NOT LIKE \'%"action":"claim"%"set":%\'))'
    )
    landmark = (
        "(kind IN ('paused', 'resumed', 'denied', 'approval_used', 'approval_revoked')"
        ' OR kind = \'check_in\' AND (body LIKE \'%"outcome":"failure"%"set":%\''
        ' OR body LIKE \'%"exit_code":%"set":%\' AND body NOT LIKE \'%"exit_code"_0,%"set":%\'))'
    )
    for name, columns, where in (
        ("events_interventions", ["at", "id", "kind"], sa.text(intervention)),
        ("events_landmarks", ["stream", "kind", "seq"], sa.text(landmark)),
    ):
        op.create_index(name, "events", columns, sqlite_where=where, postgresql_where=where)
