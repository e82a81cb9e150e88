"""The schema. A test proves that the migrations build exactly this.

A recorded thing is one row: its whole state as JSON in `doc`, the end of its chain of events in
`seq` and `head`, and copies of the fields that are searched or constrained.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    event,
    text,
)

from dialectic_mcp.store import text_schema

metadata = MetaData()
event.listen(metadata, "before_create", text_schema.add_stemming)


def recorded() -> list[Column[Any]]:
    """Make the columns that every recorded thing's table starts with."""
    return [
        Column("id", Text, primary_key=True),
        Column("seq", Integer, nullable=False),
        Column("head", Text, nullable=False),
        Column("doc", Text, nullable=False),
    ]


def agent_key() -> ForeignKey:
    """Make a foreign key to an agent, checked only at the commit."""
    return ForeignKey("agents.id", deferrable=True, initially="DEFERRED")


def partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """Make an index of the rows that match `where`, for either database."""
    index = Index(name, *columns, unique=unique, sqlite_where=text(where))

    # Naming this option earlier would load PostgreSQL's dialect, 2 MB, into every server on SQLite.
    @event.listens_for(index, "before_create")
    def on_postgres(_: Index, connection: Connection, **__: object) -> None:
        if connection.dialect.name == "postgresql":
            index.dialect_options["postgresql"]["where"] = text(where)

    return index


# The events that two partial indexes hold. A query has to repeat the condition word for word, or SQLite would
# not use the index. A body has what happened before `"set":`, and no text in it can match: its quotation marks
# are escaped. The rejected claim at the end of a turn is left out, since its send-back stands for it.
INTERVENTION = (
    "(kind IN ('prompted', 'paused', 'user_told', 'request')"
    " OR kind = 'denied' AND body NOT LIKE '%\"summary\":\"Refused %'"
    ' AND body NOT LIKE \'%"summary":"Denied: the agent is held"%\''
    " OR kind = 'turn_ended' AND body LIKE '%\"sent_back\":%\"set\":%'"
    ' OR kind = \'check_in\' AND (body LIKE \'%"verdict":"guide"%"set":%\''
    ' OR body LIKE \'%"verdict":"reject"%"set":%\' AND body NOT LIKE \'%"action":"claim"%"set":%\'))'
)
# SQLAlchemy would read a colon before the 0 as a parameter, so a wildcard stands for it.
LANDMARK = (
    "(kind IN ('paused', 'resumed', 'denied', 'approval_used', 'approval_revoked')"
    ' OR kind = \'check_in\' AND (body LIKE \'%"outcome":"failure"%"set":%\''
    ' OR body LIKE \'%"exit_code":%"set":%\' AND body NOT LIKE \'%"exit_code"_0,%"set":%\'))'
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("stream", Text, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("request_key", Text),
    UniqueConstraint("stream", "seq", name="events_chain"),
    CheckConstraint("seq >= 1", name="events_seq"),
    partial("events_request", "stream", "request_key", where="request_key IS NOT NULL", unique=True),
    partial("events_interventions", "at", "id", "kind", where=INTERVENTION),
    partial("events_landmarks", "stream", "kind", "seq", where=LANDMARK),
)

agents = Table(
    "agents",
    metadata,
    *recorded(),
    Column("name", Text, nullable=False),
    Column("root_id", Text, agent_key(), nullable=False),
    Column("paused_at", Double),
    Column("due_at", Double),
    Column("quiet_since", Double),
    UniqueConstraint("name", name="agents_name"),
    Index("agents_family", "root_id"),
    partial("agents_paused", "root_id", where="paused_at IS NOT NULL"),
    partial("agents_due", "due_at", where="due_at IS NOT NULL"),
    partial("agents_quiet", "quiet_since", where="quiet_since IS NOT NULL"),
)

tokens = Table(
    "tokens",
    metadata,
    *recorded(),
    Column("agent_id", Text, agent_key(), nullable=False),
    Column("hash", Text, nullable=False),
    UniqueConstraint("hash", name="tokens_hash"),
    Index("tokens_agent", "agent_id"),
)

reviews = Table(
    "reviews",
    metadata,
    *recorded(),
    Column("author_id", Text, agent_key(), nullable=False),
    Column("reviewer_id", Text, agent_key()),
    Column("reviewer_kind", Text),
    Column("matter", Text, nullable=False),
    Column("mode", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("outcome", Text),
    Column("ended_by", Text),
    Column("follow_up", Text),
    Column("opened_at", Double, nullable=False),
    Column("resolved_at", Double),
    Column("due_at", Double),
    # Who is waited for, so that each of those lists is one small index.
    Column("waits_for_author", Boolean, nullable=False),
    Column("waits_for_reviewer", Boolean, nullable=False),
    Column("waits_for_newcomer", Boolean, nullable=False),
    Column("waits_for_model", Boolean, nullable=False),
    Column("waits_for_operator", Boolean, nullable=False),
    CheckConstraint(
        "phase IN ('thesis', 'antithesis', 'synthesis', 'escalated', 'resolved')", name="reviews_phase"
    ),
    CheckConstraint("(phase = 'resolved') = (resolved_at IS NOT NULL)", name="reviews_resolved"),
    CheckConstraint("reviewer_id <> author_id", name="reviews_two_sides"),
    CheckConstraint(
        "outcome <> 'resume' OR "
        "(mode = 'external' AND phase = 'resolved' AND ended_by IN ('agreement', 'operator'))",
        name="reviews_resume",
    ),
    partial("reviews_one_open", "author_id", "matter", where="resolved_at IS NULL", unique=True),
    Index("reviews_matter", "author_id", "matter", "resolved_at"),
    Index("reviews_age", "opened_at", "id"),
    # Wider than the partial ones below: between equals, SQLite takes whichever was made last.
    Index("reviews_author", "author_id", "opened_at", "id"),
    Index("reviews_reviewer", "reviewer_id", "opened_at", "id"),
    partial("reviews_open", "opened_at", "id", where="resolved_at IS NULL"),
    # With no statistics SQLite prefers the index that matches most columns, so these repeat `resolved_at`.
    partial("reviews_open_author", "author_id", "resolved_at", where="resolved_at IS NULL"),
    partial("reviews_open_reviewer", "reviewer_id", "resolved_at", where="resolved_at IS NULL"),
    partial("reviews_blocked", "opened_at", "id", where="outcome = 'block'"),
    partial("reviews_due", "due_at", where="due_at IS NOT NULL"),
    partial("reviews_for_author", "author_id", "opened_at", where="waits_for_author"),
    partial("reviews_for_reviewer", "reviewer_id", "opened_at", where="waits_for_reviewer"),
    partial("reviews_for_newcomer", "opened_at", "id", where="waits_for_newcomer"),
    partial("reviews_for_model", "opened_at", where="waits_for_model"),
    partial("reviews_for_operator", "opened_at", where="waits_for_operator"),
)

findings = Table(
    "findings",
    metadata,
    *recorded(),
    Column("author_id", Text, agent_key(), nullable=False),
    Column("family", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("subject_key", Text),
    Column("value_key", Text),
    Column("challenge", Text, ForeignKey("reviews.id", deferrable=True, initially="DEFERRED")),
    Column("live", Boolean, nullable=False),
    Column("pending", Boolean, nullable=False),
    CheckConstraint("status IN ('current', 'disputed', 'superseded', 'refuted')", name="findings_status"),
    CheckConstraint(
        "NOT pending OR (status = 'disputed' AND challenge IS NOT NULL)", name="findings_under_review"
    ),
    Index("findings_age", "at", "id"),
    partial("findings_live", "subject_key", "value_key", "at", where="live AND subject_key IS NOT NULL"),
    partial("findings_pending", "challenge", where="pending"),
    partial("findings_tried", "subject_key", "value_key", "family", "at", where="challenge IS NOT NULL"),
)


def full_text_table(name: str) -> Table:
    """Define a table of things' words under a full-text index. `ThingKind.index` derives the rows."""
    table = Table(
        name,
        metadata,
        Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("id", Text, nullable=False),
        Column("words", Text, nullable=False),
        UniqueConstraint("id", name=f"{name}_id"),
    )
    event.listen(table, "after_create", text_schema.add_index)
    return table


# Superseded and refuted findings are kept apart, so that no number of them hides a current one.
live_text = full_text_table("live_text")
retired_text = full_text_table("retired_text")
precedent_text = full_text_table("precedent_text")
FULL_TEXT_TABLES = (live_text, retired_text, precedent_text)

# The texts of observed steps and requests. No hash covers them, so they can be erased.
excerpts = Table(
    "excerpts",
    metadata,
    Column("agent_id", Text, agent_key(), primary_key=True),
    # The `request_key` of the event that it belongs to.
    Column("key", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("sort", Text, nullable=False),
    Column("doc", Text, nullable=False),
    Index("excerpts_agent", "agent_id", "sort", "at"),
    Index("excerpts_age", "at"),
    Index("excerpts_expiry", "expires_at"),
)

# The tables below are working state, outside the record: losing them loses no decision.

presence = Table(
    "presence",
    metadata,
    Column("agent_id", Text, agent_key(), primary_key=True),
    Column("last_seen", Double, nullable=False),
    Column("watched_at", Double),
    Column("host", Text),
    Column("cwd", Text),
    Column("last_seat", Text),
    Column("last_review", Text),
    Column("known_by", Text),
    Column("asked_at", Double),
    Column("relayed_at", Double),
    Index("presence_recent", "last_seen"),
)

# Which agent the hook saw making a call to the server, by the host's id of that call.
calls = Table(
    "calls",
    metadata,
    Column("id", Text, primary_key=True),
    Column("agent_id", Text, agent_key(), nullable=False),
    Column("at", Double, nullable=False),
    Index("calls_age", "at"),
)

# Which process is doing a job: the model's move in the review of that id, or the sending of a notice.
leases = Table(
    "leases",
    metadata,
    Column("job", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", Double, nullable=False),
)

# Each place that notifications go to, and how the latest try went. `id` does not give a URL away.
notice_targets = Table(
    "notice_targets",
    metadata,
    Column("id", Text, primary_key=True),
    # When the first process that knew this target started.
    Column("since", Double, nullable=False),
    Column("tried_at", Double),
    Column("seconds", Double),
    Column("fault", Text),
)

# One row for each target and each thing that needs a person. It holds no text.
notices = Table(
    "notices",
    metadata,
    Column("target", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    # The id of the review or agent. It is no foreign key, so that either can be pruned.
    Column("subject", Text, nullable=False),
    Column("at", Double, nullable=False),
    # When any process may take it: at once, or after a back-off. None once it is done with.
    Column("due_at", Double),
    Column("failures", Integer, nullable=False),
    # It also says that older things were left out.
    Column("more", Boolean, nullable=False),
    partial("notices_unsent", "target", "due_at", where="due_at IS NOT NULL"),
    Index("notices_age", "at"),
)
