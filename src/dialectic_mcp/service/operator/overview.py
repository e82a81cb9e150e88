"""The operator reads reviews and agents."""

from dataclasses import dataclass
from itertools import islice

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.eisv.state import drivers
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import inbox, past_pauses, retelling, roster
from dialectic_mcp.service.operator.operator_views import (
    AgentDetail,
    AgentSummary,
    ApprovalView,
    InboxItem,
    PastCheckIn,
)
from dialectic_mcp.service.replies import ConditionView, SessionReply, SessionSummary, timestamp
from dialectic_mcp.service.reviews import review_views
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import operator_queries
from dialectic_mcp.store.kinds import REVIEW
from dialectic_mcp.store.operator_queries import Filter

CHECK_INS_SHOWN = 50
TERMS_SHOWN = 10
REVIEWS_SHOWN = 5


@dataclass(frozen=True)
class Story:
    """A review, with what the operator needs around it."""

    session: SessionReply
    author: AgentSummary
    # Every set of terms that was proposed, by its id.
    offers: dict[str, tuple[Condition, ...]]
    needs: list[InboxItem]
    # The transcript as a person should read it. `session` has it as it is stored.
    entries: list[retelling.Entry]

    @property
    def opened_by_operator(self) -> bool:
        """Whether the operator opened the review, and not its author."""
        return "by_operator" in self.entries[0]

    @property
    def ending(self) -> str | None:
        """What ended the review, or "closed" if it is stored as withdrawn because its dispute went away."""
        if any(entry["move"] == "closed" for entry in self.entries):
            return "closed"
        return self.session.ended_by


class AgentStory(AgentDetail):
    """An agent in full, with its latest pauses, oldest first."""

    pauses: list[past_pauses.PastPause]


def sessions(
    work: Work,
    limit: int,
    *,
    status: str = "all",
    agent: str | None = None,
    phase: str | None = None,
    outcome: str | None = None,
    age: float | None = None,
) -> list[SessionSummary]:
    """The newest reviews that match. `agent` is a side's name, and `age` is in seconds."""
    agent_id = None if agent is None else work.agent(agent, by_prefix=True).id
    wanted = Filter(status, agent_id, phase, outcome, None if age is None else work.now - age)
    found = islice(operator_queries.matching(work.tx, wanted), limit)
    return [review_views.summary(work, review) for review in found]


def story(work: Work, session_id: str) -> Story:
    """Load a review with its author's state, every offer of terms, and what it needs of the operator."""
    review = work.review(session_id)
    author = work.author(review)
    session = review_views.session(work, review, None)
    return Story(
        session=session,
        author=roster.summary(work, author),
        offers={offer.id: offer.conditions for offer in review.offers},
        needs=inbox.of_review(work, review),
        entries=retelling.entries(review, session.transcript),
    )


def agent(work: Work, name: str) -> AgentStory:
    """Describe one agent in full, given its name or a unique start of it."""
    found = work.agent(name, by_prefix=True)
    history = [
        PastCheckIn(
            at=timestamp(each.at),
            verdict=each.event.verdict,
            summary=each.event.summary,
            metrics=each.event.metrics,
        )
        for each in operator_queries.latest_check_ins(work.tx, found.id, CHECK_INS_SHOWN)
    ]
    return AgentStory(
        **dict(roster.summary(work, found)),
        drivers=drivers(found.eisv),
        history=history,
        approvals=_approvals(work, found),
        request=evidence.request(work, found, work.now),
        steps=evidence.steps(work, found.id, work.now, work.now) or None,
        settled_conditions=_settled_terms(work, found),
        sessions=sessions(work, REVIEWS_SHOWN, agent=found.name),
        pauses=past_pauses.latest(work, found),
    )


def attestable(work: Work, start: str, limit: int) -> list[str]:
    """The ids, starting so, of attested terms that are not yet settled."""
    under_terms = operator_queries.quiet_under_terms(work.tx, work.now)
    ids = (term.id for agent in under_terms for term in agent.terms if not term.trackers)
    return list(islice((each for each in ids if each.startswith(start)), limit))


def _settled_terms(work: Work, agent: Agent) -> list[ConditionView]:
    settled = (
        review_views.agreed_view(work, review, each)
        for review in operator_queries.latest_with_terms(work.tx, agent.id)
        for each in review.agreed
        if each.state != "pending"
    )
    return list(islice(settled, min(TERMS_SHOWN, agent.terms_kept + agent.terms_breached)))


def _approvals(work: Work, agent: Agent) -> list[ApprovalView]:
    unused = [(each, work.tx.get(REVIEW, each.review_id)) for each in approvals.unused(agent, work.now)]
    return [
        ApprovalView(
            session_id=review.id,
            action=review.action or "",
            folder=review.folder,
            until=timestamp(each.until),
        )
        for each, review in unused
    ]
