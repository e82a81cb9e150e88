"""From format 2 to format 4: the triggers that kept older servers from writing go."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _drop_fence()


def _drop_fence() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("DROP TRIGGER IF EXISTS agents_fence ON agents")
        op.execute("DROP TRIGGER IF EXISTS reviews_fence ON reviews")
        op.execute("DROP FUNCTION IF EXISTS fence()")
    else:
        op.execute("DROP TRIGGER IF EXISTS agents_fence")
        op.execute("DROP TRIGGER IF EXISTS reviews_fence")
