"""What an agent really ran: keeping the excerpts of its steps, and showing them to those who may see them.

The caller decides who may. The server's own words stand without an excerpt, so leaving one out is safe.
"""

from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.agents.names import conversation_in, head_of
from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.service.replies import StepView, TestsView, timestamp
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import agent_queries, excerpt_queries
from dialectic_mcp.store.excerpt_queries import Sort, Stored

MOST_STEPS = 15
MOST_DENIED = 5


def keep(work: Work, agent: Agent, key: str, sort: Sort, excerpt: Excerpt) -> None:
    """Store the excerpt of the event that was just logged under `key`, unless the settings say not to."""
    record = work.settings.record
    if record.excerpts and record.excerpt_days:
        stored = Stored(work.now, sort, excerpt)
        excerpt_queries.add(work.tx, agent.id, key, stored, work.now + record.excerpt_days * DAY)


def keep_notice(work: Work, agent: Agent, notice: str) -> None:
    """Record that the user was shown a notice about this agent, for the operator's list of interventions."""
    key = f"notice {new_id()}"
    work.tx.lock(agent)
    work.tx.log(agent, of_agents.UserTold(), work.now, key)
    keep(work, agent, key, "notice", Excerpt(summary=notice.removeprefix("Dialectic: ")))


def excerpt_of(work: Work, agent_id: str, key: str | None) -> Excerpt | None:
    """Find the excerpt that a key in the record refers to, if it is still kept."""
    return excerpt_queries.by_key(work.tx, work.kept, agent_id, key) if key else None


def with_subagents(work: Work, agent: Agent) -> list[Agent]:
    """List an agent and, if it is a conversation, the subagents that its hook has seen most lately."""
    family = (
        agent_queries.watched_in_family(work.tx, agent.root_id) if agent.name == head_of(agent.name) else []
    )
    return [agent, *(each for each in family if each is not agent and head_of(each.name) == agent.name)]


def excerpt_among(work: Work, agents: list[Agent], key: str) -> Excerpt | None:
    """Find the excerpt of a step that one of these agents took."""
    return next(filter(None, (excerpt_of(work, each.id, key) for each in agents)), None)


def own_live(work: Work, agent: Agent) -> Live:
    """Return the agent's live values with the command that paused it, for a reader who may see that."""
    excerpt = excerpt_of(work, agent.id, agent.pause.to_rule_out.step) if agent.pause else None
    return replace(work.live(agent), failing_command=excerpt.bare_command if excerpt else None)


def cause_of(work: Work, agent_id: str, pause: Pause) -> str:
    """Return the reason of a pause, with the command and the error that brought it."""
    return quoted(pause.cause.reason, excerpt_of(work, agent_id, pause.cause.step))


def steps(
    work: Work, agent_id: str, until: float, denied_until: float, most: int = MOST_STEPS
) -> list[StepView]:
    """List an agent's last steps up to a time, oldest first, and among them its last denied calls."""
    made = excerpt_queries.latest(work.tx, work.kept, agent_id, "step", until, most)
    denied = excerpt_queries.latest(
        work.tx, work.kept, agent_id, "denied", denied_until, min(most, MOST_DENIED)
    )
    if len(made) == most:
        denied = [each for each in denied if each.at >= made[0].at]
    return [step_view(each) for each in sorted([*made, *denied], key=lambda each: each.at)]


def request(work: Work, agent: Agent, until: float) -> str | None:
    """Return the start of what the user last asked of the agent's conversation, up to a time."""
    remote = conversation_in(agent.name)
    asked = work.agent(remote).id if remote else agent.root_id
    found = excerpt_queries.latest(work.tx, work.kept, asked, "request", until, 1)
    return found[0].excerpt.request if found else None


def step_view(stored: Stored) -> StepView:
    """Show one step or denied call."""
    texts = vars(stored.excerpt)
    view = StepView(at=timestamp(stored.at), **{name: texts[name] for name in _SHOWN_AS_KEPT})
    view.denied = stored.sort == "denied" or None
    if tests := stored.excerpt.tests:
        view.tests = TestsView(**{**vars(tests), "failing": list(tests.failing) or None})
    return view


_SHOWN_AS_KEPT = ("summary", "tool", "command", "path", "folder", "exit_code", "error")
