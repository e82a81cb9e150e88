"""The kinds of thing that are recorded, and how each becomes a row."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Table, bindparam, select

from dialectic_mcp.rules.agents import probation
from dialectic_mcp.rules.agents.model import AccessToken, Agent
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import subject_key
from dialectic_mcp.rules.review import flow, seats
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.store import indexing, tables
from dialectic_mcp.store.prepared import Prepared


class Chained(Protocol):
    """Anything that has a row and a chain of events: an agent, a token, a review or a finding."""

    id: str


T = TypeVar("T", bound=Chained)


class ThingKind(Generic[T]):
    """One kind's table, its searched columns and its prebuilt statements.

    `index` brings whatever is derived from a thing up to date. Call it after each write of the thing's row.
    """

    def __init__(
        self,
        name: str,
        cls: type[T],
        table: Table,
        columns: Callable[[T], dict[str, Any]],
        index: Callable[[Connection, T], None] | None = None,
    ) -> None:
        self.name, self.cls, self.table, self.columns, self.index = name, cls, table, columns, index
        self.select = select(table.c.id, table.c.seq, table.c.head, table.c.doc)
        self.by_id = Prepared(self.select.where(table.c.id == bindparam("key")))
        self.lock = Prepared(
            select(table.c.seq).where(table.c.id == bindparam("key")).with_for_update(key_share=True)
        )
        self.insert = Prepared(table.insert().inline())
        self.update = Prepared(
            table.update().where(table.c.id == bindparam("key"), table.c.seq == bindparam("old_seq"))
        )

    @cached_property
    def update_and_append(self) -> Prepared:
        """PostgreSQL's statement that sets each column of a row to `new_NAME`, and inserts an event."""
        row: dict[str, Any] = {each.name: bindparam(f"new_{each.name}") for each in self.table.c}
        del row["id"]
        update = self.table.update().where(self.table.c.id == bindparam("key")).values(row)
        return Prepared(tables.events.insert().inline().add_cte(update.cte()))

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        """The converter between a thing and its stored JSON, built on first use."""
        return TypeAdapter(self.cls)

    def stream(self, key: str) -> str:
        """Return the name of a thing's chain of events, such as `review:c41f`."""
        return f"{self.name}:{key}"


def _agent_columns(agent: Agent) -> dict[str, Any]:
    return {
        "name": agent.name,
        "root_id": agent.root_id,
        "paused_at": agent.pause and agent.pause.at,
        "due_at": probation.next_deadline(agent),
        "quiet_since": agent.quiet_since,
    }


def _review_columns(review: Review) -> dict[str, Any]:
    to_judge = bool(review.unjudged_evidence)
    return {
        "author_id": review.author_id,
        "reviewer_id": review.reviewer_id,
        "reviewer_kind": review.reviewer_kind,
        "matter": review.matter,
        "mode": review.mode,
        "phase": review.phase,
        "outcome": review.outcome,
        "ended_by": review.ended_by,
        "follow_up": review.follow_up,
        "opened_at": review.opened_at,
        "resolved_at": review.resolved_at,
        "due_at": flow.next_deadline(review),
        "waits_for_author": review.whose_move in ("author", "either"),
        "waits_for_reviewer": review.reviewer_id is not None and (review.reviewer_may_move or to_judge),
        "waits_for_newcomer": seats.is_takeable(review),
        "waits_for_model": review.reviewer_kind == "model" and review.reviewer_may_move,
        "waits_for_operator": flow.needs_operator(review),
    }


def _finding_columns(finding: Finding) -> dict[str, Any]:
    return {
        "author_id": finding.author_id,
        "family": finding.family,
        "at": finding.at,
        "status": finding.status,
        "subject_key": finding.subject and subject_key(finding.subject),
        "value_key": finding.claim and finding.claim[1],
        "challenge": finding.challenge,
        "live": finding.live,
        "pending": finding.pending,
    }


AGENT = ThingKind("agent", Agent, tables.agents, _agent_columns)
TOKEN = ThingKind(
    "token", AccessToken, tables.tokens, lambda token: {"agent_id": token.agent_id, "hash": token.hash}
)
REVIEW = ThingKind("review", Review, tables.reviews, _review_columns, indexing.index_review)
FINDING = ThingKind("finding", Finding, tables.findings, _finding_columns, indexing.index_finding)

# In an order in which each refers only to itself and to earlier ones.
KINDS: dict[type, ThingKind[Any]] = {kind.cls: kind for kind in (AGENT, TOKEN, REVIEW, FINDING)}
