"""Bearer tokens: the operator issues, lists and revokes them, and the HTTP server checks them."""

from dataclasses import replace
from typing import Literal

from dialectic_mcp.rules.agents.caller import Bearer
from dialectic_mcp.rules.agents.model import AccessToken
from dialectic_mcp.rules.agents.names import root_name
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.own_tokens import without_tokens
from dialectic_mcp.service.agents import callers
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.replies import timestamp
from dialectic_mcp.service.reviews import referee
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries


@immutable
class Listed:
    """A token as the operator sees it: without its secret or its hash."""

    id: str
    agent: str
    status: Literal["active", "revoked"]
    created_at: str
    revoked_at: str | None
    # It opens the console, and `agent` is the name of a person.
    operator: bool = False


@immutable
class Revoked:
    """How many tokens were revoked: the agent's own, and those of its delegates."""

    agent: str
    own: int
    of_delegates: int


def add(work: Work, name: str) -> str:
    """Issue a further token for this root. Its earlier ones stay valid, so that clients can change over."""
    root, _ = callers.root_named(work, checked_name(name), lock=True)
    if not root.fleet:
        root.fleet = True
        work.tx.log(root, of_agents.JoinedFleet(), work.now)
        # A delegate that is paused already holds its family from now on.
        for review in review_queries.seats_of_family(work.tx, root.id):
            referee.unseat_if_held(work, review)
    return callers.issue_token(work, root, "bearer")


def listed(work: Work) -> list[Listed]:
    """List the tokens of all roots and operators, by name and then by age."""
    found = [
        (token.operator or holder, token)
        for holder, token in agent_queries.tokens_of_roots(work.tx)
        if token.kind != "session"
    ]
    found.sort(key=lambda pair: (pair[0], pair[1].created_at))
    return [
        Listed(
            token.id,
            name,
            "active" if token.revoked_at is None else "revoked",
            timestamp(token.created_at),
            None if token.revoked_at is None else timestamp(token.revoked_at),
            operator=token.kind == "operator",
        )
        for name, token in found
    ]


def revoke(work: Work, name: str, token_id: str | None = None) -> Revoked:
    """Revoke an agent's tokens, or one of them. With a root's last token go those of its delegates.

    Whoever is left without a token loses its seats in open reviews.
    """
    agent = work.agent("/".join(map(checked_name, name.split("/"))))
    work.tx.lock(agent)
    family = agent_queries.tokens_under(work.tx, agent.id)
    if not family:
        raise Refusal("not_found", f"{agent.name} has no token. `dialectic token list` shows who has.")
    own = [token for token in family if token.agent_id == agent.id]
    chosen = own if token_id is None else [one_of(own, token_id, agent.name)]
    count = revoke_each(work, chosen)
    if any(token.revoked_at is None for token in own):
        return Revoked(agent.name, count, 0)
    others = [token for token in family if token.revoked_at is None]
    of_delegates = revoke_each(work, others)
    _shut_out(work, agent.root_id, {token.agent_id for token in [*own, *others]})
    return Revoked(agent.name, count, of_delegates)


def _shut_out(work: Work, root_id: str, revoked: set[str]) -> None:
    """Stop waiting for these members of a family, and take their seats. A root's go with its whole family's."""
    for agent_id in sorted(revoked):
        seen = agent_queries.presence_of(work.tx, agent_id)
        if seen.last_seen:
            agent_queries.save_presence(work.tx, agent_id, replace(seen, known_by="revoked_token"))
    for review in review_queries.seats_of_family(work.tx, root_id):
        if root_id in revoked or review.reviewer_id in revoked:
            referee.unseat(work, review, "The reviewer's token was revoked.")


def bearer_of(service: Service, secret: str) -> Bearer | None:
    """Say which root this token proves. It settles no deadline, so it waits for no writer."""
    return _bearer_by_hash(service, callers.token_hash(secret))


def require_valid(service: Service, bearer: Bearer) -> None:
    """Refuse a token that was revoked after its request was let in."""
    if _bearer_by_hash(service, bearer.token_hash) is None:
        bearer.revoked = True
        raise Refusal("unauthorized", "the token was revoked. Ask the operator for another.")


def _bearer_by_hash(service: Service, digest: str) -> Bearer | None:
    found = agent_queries.token_with_holder(service.database, digest)
    if found is None:
        return None
    token, name = found
    return Bearer(name, digest) if callers.is_valid(token, "bearer") else None


def checked_name(text: str) -> str:
    """Check a name, and refuse a token that is pasted in its place, so that it is neither stored nor printed."""
    if without_tokens(text) != text:
        raise Refusal(
            "invalid_argument", "that is a token. Give the agent's name: `dialectic token list` shows them."
        )
    return root_name(text)


def one_of(tokens: list[AccessToken], start: str, holder: str) -> AccessToken:
    """Pick one of a holder's tokens by the start of its id."""
    start = start.strip().lower()
    found = [token for token in tokens if start and token.id.startswith(start)]
    if len(found) > 1:
        ids = ", ".join(token.id for token in found)
        raise Refusal("invalid_argument", f"several tokens start so: {ids}. Give more of the id.")
    if not found:
        raise Refusal("not_found", f"{holder} has no token of that id. `dialectic token list` shows the ids.")
    return found[0]


def revoke_each(work: Work, tokens: list[AccessToken]) -> int:
    """Revoke those of the tokens that are still valid, and count them."""
    valid = [token for token in tokens if token.revoked_at is None]
    for token in valid:
        token.revoked_at = work.now
        work.tx.log(token, of_agents.TokenRevoked(), work.now)
    return len(valid)
