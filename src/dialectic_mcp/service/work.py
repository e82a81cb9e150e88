"""What every use case works with: one transaction, one moment in time, and the settings."""

import secrets
from collections.abc import Iterable
from dataclasses import field

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import KEYRING, Agent, Hold
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.detectors.policy import after_resume
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import bystanders, seats
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import agent_queries, review_queries
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.kinds import AGENT
from dialectic_mcp.store.transaction import Transaction


def new_id() -> str:
    """Return twelve hexadecimal digits. The first is a letter, so that no client takes an id for a number."""
    return secrets.choice("abcdef") + secrets.token_hex(6)[1:]


def kept_at(settings: Settings, now: float) -> Kept:
    """Say which excerpts still count.

    Each has its own time of expiry. A config that names `excerpt_days` shortens that for all of them; the
    default does not, or a command without --config would erase what a server was told to keep.
    """
    if "excerpt_days" in settings.record.model_fields_set:
        return Kept(now, now - settings.record.excerpt_days * pauses.DAY)
    return Kept(now)


@immutable
class Work:
    """One use case's transaction, time and settings, with the look-ups that most use cases need."""

    tx: Transaction
    settings: Settings
    now: float
    # Each family's root and paused members, read once. A new pause must drop its family's entry.
    relatives: dict[str, list[Agent]] = field(default_factory=dict)
    # The root of the agent whose call this is, once that is known.
    calling: set[str] = field(default_factory=set)

    @property
    def kept(self) -> Kept:
        """Which excerpts still count."""
        return kept_at(self.settings, self.now)

    def hold_on(self, agent: Agent) -> Hold | None:
        """Return the pause that holds the agent, its own or a relative's, or None."""
        alone = agent.pause or (agent.id == agent.root_id and not agent.fleet)
        if not alone and agent.root_id not in self.relatives:
            self.relatives[agent.root_id] = agent_queries.root_and_paused(self.tx, agent.root_id)
        return pauses.hold_on(agent, () if alone else self.relatives[agent.root_id])

    def live(self, agent: Agent) -> Live:
        """Return the values from which the agent would go on."""
        state = after_resume(agent.eisv) if agent.pause else agent.eisv
        seen = agent_queries.presence_of(self.tx, agent.id)
        return Live(
            state,
            self.settings.estimator,
            seen.watched,
            is_conversation=seen.known_by == "conversation",
            relayed=self.is_relayed(agent),
        )

    def is_relayed(self, agent: Agent) -> bool:
        """Say whether a relay sees the agent's calls to other servers, which for a chat are its client's."""
        return agent_queries.presence_of(self.tx, agent.root_id).relayed

    def bar(self, review: Review, agent: Agent) -> str | None:
        """Say why the agent may not review this; None if it may."""
        return seats.bar(review, agent, self.hold_on(agent), self.seat_policy)

    @property
    def seat_policy(self) -> seats.SeatPolicy:
        """The configured rules on who may review."""
        review = self.settings.review
        return seats.SeatPolicy(review.reviewers, review.family_may_review, review.abandoned_after)

    def may_take(self, review: Review, agent: Agent) -> bool:
        """Say whether the seat can be taken now, and by this agent."""
        return seats.is_takeable(review) and self.bar(review, agent) is None

    def invites(self, review: Review, agent: Agent) -> bool:
        """Say whether the agent may take the seat, and is to be told of it without asking."""
        return self.may_take(review, agent) and self.expects(review, agent)

    def expects(self, review: Review, agent: Agent) -> bool:
        """Say whether the agent would be told of this review's seat, were it free."""
        seen = agent_queries.presence_of(self.tx, agent.id)
        return bystanders.is_invited(review, agent, seen, self.seat_policy, self.now)

    def is_bystander(self, agent: Agent) -> bool:
        """Say whether the agent is known only by its host's word, and not named as a reviewer."""
        return bystanders.is_bystander(agent_queries.presence_of(self.tx, agent.id), self.seat_policy)

    def has_peer_at_hand(self, review: Review) -> bool:
        """Say whether some agent that may review this is worth waiting for."""
        earlier = review.past.reviewer
        expected: Iterable[Agent]
        if earlier:
            expected = [self.tx.get(AGENT, earlier.agent_id)] if earlier.agent_id else []
        else:
            expected = agent_queries.seen_since(self.tx, self.now - seats.RECENTLY)
        for agent in expected:
            if self.bar(review, agent) is None:
                seen = agent_queries.presence_of(self.tx, agent.id)
                if bystanders.is_awaited(review, agent, seen, self.seat_policy, self.now):
                    return True
        return False

    def author(self, review: Review) -> Agent:
        """Load the review's author, without locking it."""
        return self.tx.get(AGENT, review.author_id)

    def lock(self, review: Review) -> Agent:
        """Lock a review for change and return its author, who is always locked first."""
        author = self.author(review)
        self.tx.lock(author)
        self.tx.lock(review)
        return author

    def shows(self, review: Review, agent: Agent) -> bool:
        """Say whether an agent may come upon this review. An internal one is its author's alone.

        All the chats that have not registered share their client's root, so that comes upon none.
        """
        if review.mode == "external":
            return True
        return review.author_id == agent.id and not self.is_shared(agent)

    def is_shared(self, agent: Agent) -> bool:
        """Say whether several chats may be speaking as this agent."""
        return agent.id == agent.root_id and agent_queries.presence_of(self.tx, agent.id).known_by == "client"

    def review(self, prefix: str, reader: Agent | None = None) -> Review:
        """Find a review by its id or a unique start of it. An agent that asks is the `reader`.

        The whole id opens an author's own internal review, since only the chat that began it was told that.
        """
        prefix = prefix.strip().lower()
        found = [
            each
            for each in review_queries.by_prefix(self.tx, prefix)
            if reader is None or self.shows(each, reader) or (each.id, each.author_id) == (prefix, reader.id)
        ]
        if len(found) > 1:
            ids = ", ".join(review.id for review in found)
            raise Refusal("ambiguous_session", f"several reviews start so: {ids}. Give more of the id.")
        if not found:
            raise Refusal("not_found", "no review has that id. List the sessions to find it.")
        return found[0]

    def agent(self, name: str, *, by_prefix: bool = False) -> Agent:
        """Find an agent by its name; with `by_prefix`, also by a unique start of its name or id."""
        name = name.strip()
        if name.isprintable() and name != KEYRING and (exact := agent_queries.by_name(self.tx, name)):
            return exact[0]
        # Few people ever see an id, so a short start that happens to fit one is a mistyped name.
        found = agent_queries.by_prefix(self.tx, name, 100, ids=len(name) >= 8) if name and by_prefix else []
        # A root's name starts the names of all its delegates, which makes it no less unique.
        if 0 < len(found) < 100 and all(each.name.startswith(f"{found[0].name}/") for each in found[1:]):
            return found[0]
        if found:
            names = ", ".join(each.name for each in found[:6])
            raise Refusal("invalid_argument", f"several agents start so: {names}. Give more of the name.")
        raise Refusal("not_found", f"no agent is named {name[:120]!r}. Check the name.")
