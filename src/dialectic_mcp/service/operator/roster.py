"""The list of agents: choosing them, and summing each one up without a query of its own."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import Agent, Presence, Status
from dialectic_mcp.rules.agents.names import conversation_in
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.operator import commands, inbox
from dialectic_mcp.service.operator.operator_views import AgentSummary
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, roster_queries

Seen = tuple[Agent, Presence]


@dataclass(frozen=True)
class Wanted:
    """Which agents to list. None means any."""

    status: Status | None = None
    # A part of the name, or a pattern for all of it with `*`, `?` and `[]`. Case does not count.
    name: str | None = None
    # Seen at most this many seconds ago.
    age: float | None = None
    retired: bool | None = False


@dataclass(frozen=True)
class Roster:
    """The first agents that match, the one seen last first, and how many more do."""

    agents: list[AgentSummary]
    left_out: int


def listed(work: Work, wanted: Wanted, limit: int | None = None) -> Roster:
    """List the agents that match: all of them, or the first `limit`."""
    since = None if wanted.age is None else work.now - wanted.age
    named = roster_queries.names(work.tx, retired=wanted.retired, since=since, status=wanted.status)
    pattern = _folded(wanted.name or "")
    ids = [key for key, name in named if not pattern or _fits(_folded(name), pattern)]
    if wanted.status is None:
        found, total = list(roster_queries.by_ids(work.tx, ids[:limit])), len(ids)
    else:
        found = _of_status(work, list(roster_queries.by_ids(work.tx, ids)), wanted.status)
        total = len(found)
    shown = _summaries(work, found[:limit])
    return Roster(shown, total - len(shown))


def summary(work: Work, agent: Agent) -> AgentSummary:
    """Sum up one agent, as a list would."""
    return _summaries(work, [(agent, agent_queries.presence_of(work.tx, agent.id))])[0]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _fits(name: str, pattern: str) -> bool:
    return pattern in name or fnmatchcase(name, pattern)


def _of_status(work: Work, found: Sequence[Seen], status: Status) -> list[Seen]:
    _load_families(work, found)
    return [(agent, seen) for agent, seen in found if pauses.status(agent, work.hold_on(agent)) == status]


def _load_families(work: Work, found: Sequence[Seen]) -> None:
    """Load at once what `Work.hold_on` would ask for family by family."""
    root_ids = {agent.root_id for agent, _ in found} - work.relatives.keys()
    work.relatives.update(roster_queries.roots_and_paused(work.tx, list(root_ids)))


def _summaries(work: Work, found: Sequence[Seen]) -> list[AgentSummary]:
    _load_families(work, found)
    holds = filter(None, (work.hold_on(agent) for agent, _ in found))
    steps = {(hold.agent.id, hold.pause.cause.step) for hold in holds if hold.pause.cause.step}
    causes = roster_queries.excerpts_of(work.tx, work.kept, list(steps))
    # The pause of a token's agent binds through the remote hook of its conversations.
    watched = roster_queries.watched_names(work.tx, [agent.id for agent, _ in found if agent.fleet])
    hooked = {root_id for root_id, name in watched if conversation_in(name)}
    return [_summary(work, agent, seen, causes, hooked=agent.id in hooked) for agent, seen in found]


def _summary(
    work: Work, agent: Agent, seen: Presence, causes: dict[str, Excerpt | None], *, hooked: bool
) -> AgentSummary:
    """Sum up an agent. A pause that holds it overrides its last verdict."""
    hold = work.hold_on(agent)
    told = AgentSummary(
        agent=agent.name,
        status=pauses.status(agent, hold),
        **inbox.last_seen(seen),
        verdict=agent.verdict,
        reason=agent.reason,
        metrics=metrics(agent.eisv),
        check_ins=agent.eisv.check_ins,
        conditions=agent_views.terms_in_force(work, agent),
        record=agent_views.record(agent),
        enforced=seen.watched or hooked,
        retired=agent.retired or None,
    )
    if hold:
        whose = "" if hold.agent is agent else f"The pause on {hold.agent.name} holds it. "
        told.verdict = "pause"
        told.reason = whose + quoted(hold.pause.cause.reason, causes.get(hold.agent.id))
        told.operator_note = hold.pause.note
        told.operator_command = commands.resume(work.settings, hold.agent)
    return told
