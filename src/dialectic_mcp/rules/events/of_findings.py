"""Events on the chain of a finding."""

from dialectic_mcp.rules.agents.model import Proof
from dialectic_mcp.rules.events.base import Event


class Recorded(Event, name="recorded"):
    """An agent shared the finding."""

    agent: str
    proof: Proof
    client: str | None = None


class Contradicted(Event, name="contradicted"):
    """Another finding conflicts with it."""

    finding_id: str


class _InReview(Event):
    session_id: str | None = None


class Disputed(_InReview, name="disputed"):
    """A review has to settle it."""


class CurrentAgain(_InReview, name="current"):
    """No finding disputes it any more."""


class Upheld(_InReview, name="upheld"):
    """It won its review."""


class Refuted(_InReview, name="refuted"):
    """It lost its review."""


class Unopposed(_InReview, name="unopposed"):
    """What it conflicted with has gone, so its review was closed."""


class Superseded(_InReview, name="superseded"):
    """The finding `finding_id` took its place, by a review or as its author's correction."""

    finding_id: str | None = None
