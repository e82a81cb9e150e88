"""The first schema. A released migration never changes, so it imports nothing of the package."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _recorded() -> list[sa.Column[Any]]:
    return [
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("head", sa.Text, nullable=False),
        sa.Column("doc", sa.Text, nullable=False),
    ]


def _agent() -> sa.ForeignKey:
    return sa.ForeignKey("agents.id", deferrable=True, initially="DEFERRED")


def _index(name: str, columns: str, where: str | None = None, *, unique: bool = False) -> None:
    """The table is the first word of the index's name."""
    condition = None if where is None else sa.text(where)
    table = name.partition("_")[0]
    op.create_index(
        name, table, columns.split(), unique=unique, sqlite_where=condition, postgresql_where=condition
    )


def upgrade() -> None:
    _events()
    _agents()
    _reviews()
    _findings()
    _full_text()
    _working_state()


def _events() -> None:
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("stream", sa.Text, nullable=False),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("request_key", sa.Text),
        sa.UniqueConstraint("stream", "seq", name="events_chain"),
        sa.CheckConstraint("seq >= 1", name="events_seq"),
    )
    _index("events_request", "stream request_key", "request_key IS NOT NULL", unique=True)


def _agents() -> None:
    op.create_table(
        "agents",
        *_recorded(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("root_id", sa.Text, _agent(), nullable=False),
        sa.Column("paused_at", sa.Double),
        sa.Column("due_at", sa.Double),
        sa.Column("quiet_since", sa.Double),
        sa.UniqueConstraint("name", name="agents_name"),
    )
    _index("agents_family", "root_id")
    _index("agents_paused", "root_id", "paused_at IS NOT NULL")
    _index("agents_due", "due_at", "due_at IS NOT NULL")
    _index("agents_quiet", "quiet_since", "quiet_since IS NOT NULL")
    op.create_table(
        "tokens",
        *_recorded(),
        sa.Column("agent_id", sa.Text, _agent(), nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.UniqueConstraint("hash", name="tokens_hash"),
    )
    _index("tokens_agent", "agent_id")


def _reviews() -> None:
    waited_for = ("author", "reviewer", "newcomer", "model", "operator")
    op.create_table(
        "reviews",
        *_recorded(),
        sa.Column("author_id", sa.Text, _agent(), nullable=False),
        sa.Column("reviewer_id", sa.Text, _agent()),
        sa.Column("reviewer_kind", sa.Text),
        sa.Column("matter", sa.Text, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("phase", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("ended_by", sa.Text),
        sa.Column("follow_up", sa.Text),
        sa.Column("opened_at", sa.Double, nullable=False),
        sa.Column("resolved_at", sa.Double),
        sa.Column("due_at", sa.Double),
        *(sa.Column(f"waits_for_{whom}", sa.Boolean, nullable=False) for whom in waited_for),
        sa.CheckConstraint(
            "phase IN ('thesis', 'antithesis', 'synthesis', 'escalated', 'resolved')", name="reviews_phase"
        ),
        sa.CheckConstraint("(phase = 'resolved') = (resolved_at IS NOT NULL)", name="reviews_resolved"),
        sa.CheckConstraint("reviewer_id <> author_id", name="reviews_two_sides"),
        sa.CheckConstraint(
            "outcome <> 'resume' OR "
            "(mode = 'external' AND phase = 'resolved' AND ended_by IN ('agreement', 'operator'))",
            name="reviews_resume",
        ),
    )
    _index("reviews_one_open", "author_id matter", "resolved_at IS NULL", unique=True)
    _index("reviews_matter", "author_id matter resolved_at")
    _index("reviews_age", "opened_at id")
    _index("reviews_author", "author_id opened_at id")
    _index("reviews_reviewer", "reviewer_id opened_at id")
    _index("reviews_open", "opened_at id", "resolved_at IS NULL")
    _index("reviews_open_author", "author_id resolved_at", "resolved_at IS NULL")
    _index("reviews_open_reviewer", "reviewer_id resolved_at", "resolved_at IS NULL")
    _index("reviews_blocked", "opened_at id", "outcome = 'block'")
    _index("reviews_due", "due_at", "due_at IS NOT NULL")
    _index("reviews_for_author", "author_id opened_at", "waits_for_author")
    _index("reviews_for_reviewer", "reviewer_id opened_at", "waits_for_reviewer")
    _index("reviews_for_newcomer", "opened_at id", "waits_for_newcomer")
    _index("reviews_for_model", "opened_at", "waits_for_model")
    _index("reviews_for_operator", "opened_at", "waits_for_operator")


def _findings() -> None:
    op.create_table(
        "findings",
        *_recorded(),
        sa.Column("author_id", sa.Text, _agent(), nullable=False),
        sa.Column("family", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("subject_key", sa.Text),
        sa.Column("value_key", sa.Text),
        sa.Column("challenge", sa.Text, sa.ForeignKey("reviews.id", deferrable=True, initially="DEFERRED")),
        sa.Column("live", sa.Boolean, nullable=False),
        sa.Column("pending", sa.Boolean, nullable=False),
        sa.CheckConstraint(
            "status IN ('current', 'disputed', 'superseded', 'refuted')", name="findings_status"
        ),
        sa.CheckConstraint(
            "NOT pending OR (status = 'disputed' AND challenge IS NOT NULL)", name="findings_under_review"
        ),
    )
    _index("findings_age", "at id")
    _index("findings_live", "subject_key value_key at", "live AND subject_key IS NOT NULL")
    _index("findings_pending", "challenge", "pending")
    _index("findings_tried", "subject_key value_key family at", "challenge IS NOT NULL")


def _full_text() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    if postgres:
        op.execute("CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)")
        op.execute("CREATE TEXT SEARCH CONFIGURATION stems (COPY = simple)")
        op.execute("ALTER TEXT SEARCH CONFIGURATION stems ALTER MAPPING FOR asciiword, word WITH stems")
    for name in ("live_text", "retired_text", "precedent_text"):
        op.create_table(
            name,
            sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
            sa.Column("id", sa.Text, nullable=False),
            sa.Column("words", sa.Text, nullable=False),
            sa.UniqueConstraint("id", name=f"{name}_id"),
        )
        if postgres:
            op.execute(
                f"ALTER TABLE {name} ADD stems tsvector "
                "GENERATED ALWAYS AS (strip(to_tsvector('stems', words))) STORED"
            )
            op.execute(f"CREATE INDEX {name}_stems ON {name} USING gin (stems) WITH (fastupdate = off)")
            continue
        op.execute(
            f"CREATE VIRTUAL TABLE {name}_stems USING fts5(words, content={name}, content_rowid=number, "
            "tokenize='porter ascii', detail=none, columnsize=0)"
        )
        op.execute(
            f"CREATE TRIGGER {name}_added AFTER INSERT ON {name} BEGIN "
            f"INSERT INTO {name}_stems (rowid, words) VALUES (new.number, new.words); END"
        )
        op.execute(
            f"CREATE TRIGGER {name}_dropped AFTER DELETE ON {name} BEGIN INSERT INTO {name}_stems "
            f"({name}_stems, rowid, words) VALUES ('delete', old.number, old.words); END"
        )


def _working_state() -> None:
    op.create_table(
        "presence",
        sa.Column("agent_id", sa.Text, _agent(), primary_key=True),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("watched_at", sa.Double),
        sa.Column("host", sa.Text),
        sa.Column("cwd", sa.Text),
        sa.Column("last_seat", sa.Text),
        sa.Column("last_review", sa.Text),
    )
    _index("presence_recent", "last_seen")
    op.create_table(
        "calls",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("agent_id", sa.Text, _agent(), nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    _index("calls_age", "at")
    op.create_table(
        "leases",
        sa.Column("review_id", sa.Text, sa.ForeignKey("reviews.id"), primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
