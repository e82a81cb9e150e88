"""Ids and names, for completion in a host or a shell."""

from collections.abc import Iterable
from itertools import islice

from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries


def open_reviews(work: Work, limit: int) -> list[tuple[str, str]]:
    """List the id and phase of the newest open reviews, for any agent: without the internal ones."""
    external = (review for review in review_queries.listed(work.tx, "open") if review.mode == "external")
    return [(review.id, review.phase) for review in islice(external, limit)]


def review_ids(work: Work, start: str, limit: int, *, internal: bool = True) -> list[str]:
    """List the ids of the reviews that begin with `start`; with no start, of the newest."""
    found: Iterable[Review] = review_queries.listed(work.tx, "all")
    if start:
        found = review_queries.by_prefix(work.tx, start.lower(), limit)
    return list(islice((review.id for review in found if internal or review.mode == "external"), limit))


def agent_names(work: Work, start: str, limit: int) -> list[str]:
    """List the names of the agents that begin with `start`."""
    found = agent_queries.by_prefix(work.tx, start, limit, ids=False)
    return [agent.name for agent in found]
