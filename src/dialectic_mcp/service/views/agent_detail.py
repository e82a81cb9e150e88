"""One agent in full: its check-ins, steps, pauses, terms, approvals and reviews."""

from itertools import islice

from pydantic import Field

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.eisv.state import drivers
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import ConditionView, StepView, View, timestamp
from dialectic_mcp.service.reviews import review_views
from dialectic_mcp.service.views import agents, history, reviews
from dialectic_mcp.service.views.history import PastPause
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, event_queries, review_list_queries
from dialectic_mcp.store.kinds import REVIEW

CHECK_INS_SHOWN = 50
TERMS_SHOWN = 10
REVIEWS_SHOWN = 5


class ApprovalView(View):
    """An approval that is not used yet."""

    agent: str = Field(exclude=True)
    session_id: str
    action: str
    folder: str | None = None
    until: str

    @property
    def scope(self) -> str:
        """Where it holds."""
        return f"in {self.folder or 'any folder'}"


class PastCheckIn(View):
    """One check-in, with the metrics after it."""

    at: str
    verdict: str
    summary: str
    metrics: dict[str, float]


class AgentDetail(agents.AgentSummary):
    """An agent's state, with the latest of all that it has done. Check-ins and pauses are oldest first."""

    drivers: dict[str, str]
    history: list[PastCheckIn]
    # The start of the user's latest request, and the latest steps that a hook saw.
    request: str | None = None
    steps: list[StepView] | None = None
    approvals: list[ApprovalView]
    settled_conditions: list[ConditionView]
    sessions: list[reviews.ListedReview]
    pauses: list[PastPause]


def by_name(work: Work, name: str) -> AgentDetail:
    """Describe one agent, given its name or a unique start of it."""
    agent = agents.named(work, name)
    return AgentDetail(
        **dict(agents.summary(work, agent)),
        drivers=drivers(agent.eisv),
        history=_check_ins(work, agent),
        approvals=unused_approvals(work, agent),
        request=evidence.request(work, agent, work.now),
        steps=evidence.steps(work, agent.id, work.now, work.now) or None,
        settled_conditions=_settled_terms(work, agent),
        sessions=reviews.listed(work, REVIEWS_SHOWN, agent=agent.name),
        pauses=history.latest_pauses(work, agent),
    )


def unused_approvals(work: Work, agent: Agent) -> list[ApprovalView]:
    """List the approvals that an agent can still use."""
    found = []
    for approval in approvals.unused(agent, work.now):
        review = work.tx.get(REVIEW, approval.review_id)
        found.append(
            ApprovalView(
                agent=agent.name,
                session_id=review.id,
                action=review.action or "",
                folder=review.folder,
                until=timestamp(approval.until),
            )
        )
    return found


def attestable(work: Work, start: str, limit: int) -> list[str]:
    """List the ids, starting so, of attested terms that are not yet settled."""
    under_terms = agent_list_queries.quiet_under_terms(work.tx, work.now)
    ids = (term.id for agent in under_terms for term in agent.terms if not term.trackers)
    return list(islice((each for each in ids if each.startswith(start)), limit))


def _check_ins(work: Work, agent: Agent) -> list[PastCheckIn]:
    return [
        PastCheckIn(
            at=timestamp(each.at),
            verdict=each.event.verdict,
            summary=each.event.summary,
            metrics=each.event.metrics,
        )
        for each in event_queries.latest_check_ins(work.tx, agent.id, CHECK_INS_SHOWN)
    ]


def _settled_terms(work: Work, agent: Agent) -> list[ConditionView]:
    settled = (
        review_views.agreed_view(work, review, each)
        for review in review_list_queries.latest_with_terms(work.tx, agent.id)
        for each in review.agreed
        if each.state != "pending"
    )
    return list(islice(settled, min(TERMS_SHOWN, agent.terms_kept + agent.terms_breached)))
