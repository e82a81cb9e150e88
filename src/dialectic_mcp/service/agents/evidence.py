"""What an agent really ran: keeping the excerpts of its steps, and showing them to those who may see them.

The caller decides who may. The server's own words stand without an excerpt, so leaving one out is safe.
"""

from dialectic_mcp.agents.model import Agent, Pause
from dialectic_mcp.agents.pauses import DAY
from dialectic_mcp.agents.quoting import quoted
from dialectic_mcp.observation.model import Excerpt
from dialectic_mcp.replies import StepView, TestsView, timestamp
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import excerpt_queries
from dialectic_mcp.store.excerpt_queries import Sort, Stored

MOST_STEPS = 15
MOST_DENIED = 5


def keep(work: Work, agent: Agent, key: str, sort: Sort, excerpt: Excerpt) -> None:
    """Store the excerpt of the event that was just logged under `key`, unless the settings say not to."""
    record = work.settings.record
    if record.excerpts and record.excerpt_days:
        stored = Stored(work.now, sort, excerpt)
        excerpt_queries.add(work.tx, agent.id, key, stored, work.now + record.excerpt_days * DAY)


def excerpt_of(work: Work, agent_id: str, key: str | None) -> Excerpt | None:
    """Find the excerpt that a key in the record refers to, if it is still kept."""
    return excerpt_queries.by_key(work.tx, work.kept, agent_id, key) if key else None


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
    found = excerpt_queries.latest(work.tx, work.kept, agent.root_id, "request", until, 1)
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
