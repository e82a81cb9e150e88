"""Which things in the inbox are due to be announced, found cheaply enough to look twice a second."""

import math
from collections.abc import Callable, Mapping

from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.events.of_reviews import AntithesisMade
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import matters
from dialectic_mcp.service.views import inbox
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import notice_queries, review_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW

# A pause or idle terms that came due longer ago than this belong to work that was given up.
LONGEST_LOOK_BACK = DAY


@immutable
class Need:
    """One thing to announce from `at` on. `subject` is the id of its review or agent."""

    # The inbox item's `need`, a colon, and what tells it from every other of that kind.
    key: str
    subject: str
    at: float


Finder = Callable[[Work, str], list[Need]]
# A finder, the id of a review or agent, and a number that changes when that has something new.
Candidate = tuple[Finder, str, float]


def look(work: Work, not_before: Mapping[Candidate, float]) -> tuple[list[Need], dict[Candidate, float]]:
    """Return the needs that have come due, and the `not_before` for the next look.

    That says when each candidate is next worth loading, so a look at an unchanged inbox loads nothing.
    """
    due: list[Need] = []
    later: dict[Candidate, float] = {}
    for candidate in _candidates(work):
        again = not_before.get(candidate, 0.0)
        if again <= work.now:
            find, subject, _ = candidate
            needs = find(work, subject)
            due += [each for each in needs if each.at <= work.now]
            again = min((each.at for each in needs if each.at > work.now), default=math.inf)
        later[candidate] = again
    return due, later


def _candidates(work: Work) -> list[Candidate]:
    rows = {of_review: notice_queries.waiting_reviews(work.tx)}
    if work.settings.notify.pause_after:
        end = work.now - work.settings.notify.pause_after
        rows[of_pause] = notice_queries.paused_between(work.tx, end - LONGEST_LOOK_BACK, end)
    end = work.now - work.settings.review.evidence_timeout
    rows[of_idle_terms] = notice_queries.quiet_between(work.tx, end - LONGEST_LOOK_BACK, end)
    return [(find, subject, mark) for find, found in rows.items() for subject, mark in found]


def of_review(work: Work, subject: str) -> list[Need]:
    """List what a review needs of the operator: a decision, a move, or verdicts on evidence."""
    review = work.tx.find(REVIEW, subject)
    if review is None:
        return []
    if review.phase == "escalated":
        # An author may add to an escalated review. Only an antithesis takes it back to the talks.
        events = review_queries.events_of(work.tx, review.id)
        returns = sum(isinstance(each.event, AntithesisMade) for each in events)
        return [Need(f"decide:{review.id}:{returns}", review.id, review.since)]
    # Where either side may move, the operator has only just spoken.
    if review.reviewer_kind == "operator" and review.whose_move == "reviewer":
        return [Need(f"review:{review.id}:{review.since}", review.id, review.since)]
    return [
        Need(f"attest:{each.id}", review.id, each.evidence_at or review.since)
        for each in review.unjudged_evidence
        if each.unjudged
    ]


def of_pause(work: Work, subject: str) -> list[Need]:
    """List an agent's pause, as of the time at which it will have been without a review for long enough."""
    agent = work.tx.find(AGENT, subject)
    if agent is None or agent.pause is None or not inbox.holds_anybody(work, agent):
        return []
    matter, alone_since = matters.pause_matter(agent.pause), agent.pause.at
    if review_queries.open_on(work.tx, agent.id, matter):
        alone_since = work.now
    elif ended := review_queries.last_resolved_on(work.tx, agent.id, matter):
        if ended.ended_by == "operator":
            return []
        alone_since = ended.resolved_at or alone_since
    return [Need(f"resume:{agent.pause.id}", agent.id, alone_since + work.settings.notify.pause_after)]


def of_idle_terms(work: Work, subject: str) -> list[Need]:
    """List an agent's silence under terms, as of the time at which the inbox calls them idle."""
    agent = work.tx.find(AGENT, subject)
    if agent is None or agent.quiet_since is None or agent.retired:
        return []
    at = agent.quiet_since + work.settings.review.evidence_timeout
    return [Need(f"idle_terms:{agent.id}:{agent.quiet_since}", agent.id, at)]


_OF_AGENTS: dict[str, Finder] = {"resume": of_pause, "idle_terms": of_idle_terms}


def still_stands(work: Work, key: str, subject: str) -> bool:
    """Say whether the need with this key is due now. It may have been settled since it was found."""
    find = _OF_AGENTS.get(key.partition(":")[0], of_review)
    return any(each.key == key and each.at <= work.now for each in find(work, subject))
