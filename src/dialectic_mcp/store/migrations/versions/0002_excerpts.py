"""Excerpts, and the fence against older writers. A released migration never changes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_WHY = (
    "a newer release has upgraded it, so this older server recorded nothing. "
    "Restart the server, or start a new session in its host"
)
_STATEMENTS = {
    "sqlite": (
        "CREATE TRIGGER events_fence BEFORE INSERT ON events WHEN coalesce(new.format, 1) < 2 "
        f"BEGIN SELECT RAISE(ABORT, '{_WHY}'); END",
    ),
    "postgresql": (
        "CREATE FUNCTION events_fence() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_WHY}'; END $$",
        "CREATE TRIGGER events_fence BEFORE INSERT ON events FOR EACH ROW WHEN (coalesce(new.format, 1) < 2) "
        "EXECUTE FUNCTION events_fence()",
    ),
}


def upgrade() -> None:
    op.add_column("events", sa.Column("format", sa.Integer))
    for statement in _STATEMENTS[op.get_bind().dialect.name]:
        op.get_bind().exec_driver_sql(statement)
    agent = sa.ForeignKey("agents.id", deferrable=True, initially="DEFERRED")
    op.create_table(
        "excerpts",
        sa.Column("agent_id", sa.Text, agent, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("sort", sa.Text, nullable=False),
        sa.Column("doc", sa.Text, nullable=False),
    )
    op.create_index("excerpts_agent", "excerpts", ["agent_id", "sort", "at"])
    op.create_index("excerpts_age", "excerpts", ["at"])
    op.create_index("excerpts_expiry", "excerpts", ["expires_at"])
