"""An agent in short, and lists of agents. No agent of a list takes a query of its own."""

import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from pydantic import Field

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import Agent, Presence, Status
from dialectic_mcp.rules.agents.names import conversation_in
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.replies import ConditionView, View, timestamp
from dialectic_mcp.service.views import conversations, terms
from dialectic_mcp.service.views.conversations import Label
from dialectic_mcp.service.views.wording import ago, counted
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, agent_queries

WithPresence = tuple[Agent, Presence]


class Whereabouts(View):
    """An agent's name and status, and where and when it was last seen."""

    agent: str
    # Its conversation's first request, and the folder in which that began.
    title: str | None = None
    project: str | None = None
    status: Status
    host: str | None = None
    cwd: str | None = None
    last_activity: str | None = None

    @property
    def called(self) -> str:
        """What a person knows it by."""
        return conversations.called(self.agent, self.title)

    @property
    def place(self) -> str:
        """Its host and folder, as far as they are known."""
        return " in ".join(filter(None, (self.host, self.cwd)))

    def where(self, now: float) -> str:
        """Say where it works, and when it was last seen."""
        seen = f"last seen {ago(self.last_activity, now)}" if self.last_activity else "never seen"
        return f"{self.place}, {seen}" if self.place else seen


class AgentSummary(Whereabouts):
    """An agent's state. While a pause holds it, `verdict` and `reason` are that pause's."""

    verdict: str
    reason: str
    metrics: dict[str, float]
    check_ins: int
    conditions: list[ConditionView]
    record: dict[str, int]
    enforced: bool
    operator_note: str | None = None
    operator_command: str | None = None
    retired: bool | None = None
    # The relative whose pause holds it.
    held_by: str | None = Field(None, exclude=True)

    @property
    def state(self) -> list[str]:
        """The words for its status. Retirement hides no pause and no terms."""
        if not self.retired:
            return [self.status]
        return ["retired"] if self.status == "active" else ["retired", self.status]

    @property
    def held_because(self) -> str | None:
        """Why a pause holds it, if one does."""
        if self.status != "paused":
            return None
        return f"{self.reason} {self.operator_note}" if self.operator_note else self.reason

    @property
    def tally(self) -> str:
        """How much it has worked, and how it has kept its terms."""
        return f"{counted(self.check_ins, 'check-in')}; {terms.record_of(self.record)}"

    @property
    def enforcement(self) -> str:
        """Whether a pause would bind it."""
        if self.enforced:
            return "Its pauses are enforced."
        return "No hook watches it, so its pauses are advisory."


@immutable
class Wanted:
    """Which agents to list. None means any."""

    status: Status | None = None
    # A part of the name, or a pattern for all of it with `*`, `?` and `[]`. Case does not count.
    name: str | None = None
    # Seen at most this many seconds ago.
    age: float | None = None
    retired: bool | None = False
    # Words that all stand in its name, its title or its project, in any case.
    words: str | None = None
    subagents: bool = True


def listed(work: Work, wanted: Wanted, limit: int | None = None, skip: int = 0) -> list[AgentSummary]:
    """List the first `limit` agents that match, or all, but for the first `skip`. The one seen last is first."""
    ids = _matching(work, wanted, limit)[skip:]
    return _summaries(work, list(agent_list_queries.by_ids(work.tx, ids)))


def named(work: Work, name: str) -> Agent:
    """Find an agent by its name or a unique start of it. Case counts only where it tells two apart."""
    try:
        return work.agent(name, by_prefix=True)
    except Refusal:
        given = name.strip()
        every = agent_list_queries.names(
            work.tx, retired=None, since=None, status=None, subagents=True, limit=None
        )
        spellings = {each[: len(given)] for _, each in every if _folded(each[: len(given)]) == _folded(given)}
        if len(spellings) != 1:
            raise
        return work.agent(spellings.pop(), by_prefix=True)


def count(work: Work, wanted: Wanted) -> int:
    """Count the agents that match."""
    return len(_matching(work, wanted, None))


def summary(work: Work, agent: Agent) -> AgentSummary:
    """Sum up one agent, as a list would."""
    return _summaries(work, [(agent, agent_queries.presence_of(work.tx, agent.id))])[0]


def whereabouts(work: Work, agent: Agent, seen: Presence, label: Label) -> dict[str, Any]:
    """Return the fields of an agent's `Whereabouts`."""
    return {
        "agent": agent.name,
        **vars(label),
        "status": pauses.status(agent, work.hold_on(agent)),
        "host": seen.host,
        "cwd": seen.cwd,
        "last_activity": timestamp(seen.last_seen) if seen.last_seen else None,
    }


def held_by_relatives(work: Work) -> list[Agent]:
    """List the agents that only a relative's pause holds, but for the retired."""
    relatives = agent_list_queries.relatives_of_paused(work.tx)
    return [each for each in relatives if not each.retired and work.hold_on(each)]


def _matching(work: Work, wanted: Wanted, limit: int | None) -> list[str]:
    """Return the ids of the first `limit` agents that match."""
    since = None if wanted.age is None else work.now - wanted.age
    pattern = _folded(wanted.name or "")
    # The database cannot apply a pattern or a status exactly, so with either it must not stop early.
    read_at_most = None if pattern or wanted.words or wanted.status else limit
    named = agent_list_queries.names(
        work.tx,
        retired=wanted.retired,
        since=since,
        status=wanted.status,
        subagents=wanted.subagents,
        limit=read_at_most,
    )
    if words := _folded(wanted.words or "").split():
        labels = conversations.labels(work, (name for _, name in named))
        named = [(key, name) for key, name in named if _has_words(name, labels[name], words)]
    ids = [key for key, name in named if not pattern or _fits(_folded(name), pattern)]
    if wanted.status:
        found = list(agent_list_queries.by_ids(work.tx, ids))
        _load_families(work, found)
        ids = [agent.id for agent, _ in found if pauses.status(agent, work.hold_on(agent)) == wanted.status]
    return ids[:limit]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _fits(name: str, pattern: str) -> bool:
    return pattern in name or fnmatchcase(name, pattern)


def _has_words(name: str, label: Label, words: list[str]) -> bool:
    text = _folded(f"{name} {label.title or ''} {label.project or ''}")
    return all(word in text or fnmatchcase(_folded(name), word) for word in words)


def _load_families(work: Work, found: Sequence[WithPresence]) -> None:
    """Load at once what `Work.hold_on` would ask for family by family."""
    root_ids = {agent.root_id for agent, _ in found} - work.relatives.keys()
    work.relatives.update(agent_list_queries.roots_and_paused(work.tx, list(root_ids)))


def _summaries(work: Work, found: Sequence[WithPresence]) -> list[AgentSummary]:
    _load_families(work, found)
    holds = filter(None, (work.hold_on(agent) for agent, _ in found))
    steps = {(hold.agent.id, hold.pause.cause.step) for hold in holds if hold.pause.cause.step}
    causes = agent_list_queries.excerpts_of(work.tx, work.kept, list(steps))
    # The pause of a token's agent binds through the remote hook of its conversations.
    watched = agent_list_queries.watched_names(work.tx, [agent.id for agent, _ in found if agent.fleet])
    hooked = {root_id for root_id, name in watched if conversation_in(name)}
    labels = conversations.labels(work, (agent.name for agent, _ in found))
    return [
        _summary(work, agent, seen, labels[agent.name], causes, hooked=agent.id in hooked)
        for agent, seen in found
    ]


def _summary(
    work: Work, agent: Agent, seen: Presence, label: Label, causes: dict[str, Excerpt | None], *, hooked: bool
) -> AgentSummary:
    view = AgentSummary(
        **whereabouts(work, agent, seen, label),
        verdict=agent.verdict,
        reason=agent.reason,
        metrics=metrics(agent.eisv),
        check_ins=agent.eisv.check_ins,
        conditions=agent_views.terms_in_force(work, agent),
        record=agent_views.record(agent),
        enforced=seen.watched or seen.relayed or hooked,
        retired=agent.retired or None,
        held_by=None,
    )
    hold = work.hold_on(agent)
    if hold is None:
        return view
    view.verdict = "pause"
    view.reason = quoted(hold.pause.cause.reason, causes.get(hold.agent.id))
    view.operator_note = hold.pause.note
    view.operator_command = commands.resume(work.settings, hold.agent)
    if hold.agent is not agent:
        view.held_by = hold.agent.name
        view.reason = f"The pause on {hold.agent.name} holds it. {view.reason}"
    return view
