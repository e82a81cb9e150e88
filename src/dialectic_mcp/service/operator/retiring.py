"""Retiring an agent: it leaves the lists, and nothing waits for it any more.

Retiring decides nothing. Pauses, blocks, terms, approvals, tokens and the agent's own reviews stay as they are.
`callers.bring_back` ends it, as soon as the agent works again.
"""

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.review.model import OPERATOR
from dialectic_mcp.rules.review.table import Stage
from dialectic_mcp.service.replies import View
from dialectic_mcp.service.reviews import referee
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_list_queries, review_queries


class Retirement(View):
    """What `retire` did, and what it left as it was."""

    agent: str
    # The agent and those under it, without any that were retired already.
    retired: list[str]
    # The ids of the reviews that no longer wait for any of them.
    freed: list[str]
    # The ids of their own open reviews, and the names of those that have a pause.
    still_open: list[str]
    still_paused: list[str]


def retire(work: Work, name: str) -> Retirement:
    """Retire an agent with its delegates, conversations and subagents, and free their seats."""
    agent = work.agent(name, by_prefix=True)
    work.tx.lock(agent)
    members = _with_those_under(work, agent)
    leaving = [each for each in members if not each.retired]
    for each in leaving:
        work.tx.lock(each)
        each.retired = True
        work.tx.log(each, of_agents.Retired(agent=OPERATOR.name), work.now)
    ids = {each.id for each in leaving}
    freed = [
        *_free_seats(work, agent.root_id, ids),
        *_stop_keeping_seats(work, ids),
        *_pass_evidence(work, ids),
    ]
    still_open = review_list_queries.open_reviews_of_family(work.tx, agent.root_id)
    authors = {each.id for each in members}
    return Retirement(
        agent=agent.name,
        retired=[each.name for each in leaving],
        freed=freed,
        still_open=[each.id for each in still_open if each.author_id in authors],
        still_paused=[each.name for each in members if each.pause],
    )


def _with_those_under(work: Work, agent: Agent) -> list[Agent]:
    family = agent_queries.family_of(work.tx, agent.root_id)
    under = (each for each in family if each.name.startswith(f"{agent.name}/"))
    return [agent, *sorted(under, key=lambda each: each.name)]


def _free_seats(work: Work, root_id: str, ids: set[str]) -> list[str]:
    """Offer the seats of these members of a family to others, and return the reviews' ids."""
    seated = [each for each in review_queries.seats_of_family(work.tx, root_id) if each.reviewer_id in ids]
    for review in seated:
        referee.unseat(work, review, "The reviewer was retired.")
    return [review.id for review in seated]


def _stop_keeping_seats(work: Work, ids: set[str]) -> list[str]:
    """Pass on the empty seats that only one of these agents may take, and return the reviews' ids."""
    freed = []
    for review in review_list_queries.seats_on_offer(work.tx):
        blocker = review.past.reviewer.agent_id if review.past.reviewer else None
        if review.stage is Stage.SEAT_OPEN and (review.first_offer in ids or blocker in ids):
            referee.offer_again(work, review)
            freed.append(review.id)
    return freed


def _pass_evidence(work: Work, ids: set[str]) -> list[str]:
    """Hand the operator the evidence that waits for these agents' verdicts, and return the reviews' ids."""
    freed = []
    for review in review_list_queries.with_evidence_to_judge(work.tx):
        waiting = [each for each in review.unjudged_evidence if not each.unjudged]
        if review.reviewer_id not in ids or not waiting:
            continue
        work.lock(review)
        for each in waiting:
            each.unjudged = True
            note = "The reviewer was retired, so the evidence goes to the operator."
            work.tx.log(review, of_reviews.EvidenceUnjudged(condition_id=each.id, note=note), work.now)
        freed.append(review.id)
    return freed
