"""Excerpts, bystanders, and the fence against older writers. A released migration never changes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_WHY = (
    "a newer release has upgraded it, so this older server recorded nothing. "
    "Restart the server, or start a new session in its host"
)
# For each table, a field that every state of format 2 has.
_MARKS = {"agents": "ledger", "reviews": "built_in"}
_POSTGRES_FUNCTION = (
    "CREATE OR REPLACE FUNCTION fence() RETURNS trigger LANGUAGE plpgsql "
    f"AS $$ BEGIN RAISE EXCEPTION '{_WHY}'; END $$"
)
_TRIGGERS = {
    "sqlite": "CREATE TRIGGER {table}_fence BEFORE UPDATE OF head ON {table} "
    "WHEN new.seq > old.seq AND instr(new.doc, '\"{mark}\":') = 0 BEGIN SELECT RAISE(ABORT, '{why}'); END",
    "postgresql": "CREATE TRIGGER {table}_fence BEFORE UPDATE OF head ON {table} FOR EACH ROW "
    "WHEN (new.seq > old.seq AND strpos(new.doc, '\"{mark}\":') = 0) EXECUTE FUNCTION fence()",
}


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_POSTGRES_FUNCTION)
    for table, mark in _MARKS.items():
        connection.exec_driver_sql(
            _TRIGGERS[connection.dialect.name].format(table=table, mark=mark, why=_WHY)
        )
    op.add_column("presence", sa.Column("known_by", sa.Text))
    op.add_column("presence", sa.Column("asked_at", sa.Double))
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
