"""Events on the chain of an agent, or of one of its tokens."""

from typing import Literal

from dialectic_mcp.rules.agents.model import Proof
from dialectic_mcp.rules.eisv.step import StepKind, StepOutcome, Verdict
from dialectic_mcp.rules.events.base import Event

# The summaries of the denials whose result no review of the action tells.
BLOCKED = "Denied: the operator blocked it"
OPERATORS = "Denied: it is the operator's command"
UNREVIEWED = "Denied: its changes need a review first"


class Registered(Event, name="registered"):
    """The agent was seen for the first time."""


class JoinedFleet(Event, name="joined_fleet"):
    """The root got its first bearer token."""


class CheckedIn(Event, name="check_in"):
    """A step, with its verdict and the metrics after it. `action` and `result` are hashes."""

    summary: str
    action: str
    result: str
    outcome: StepOutcome
    exit_code: int | None = None
    kind: StepKind
    confidence: float | None = None
    complexity: float | None = None
    observed: bool
    proof: Proof
    client: str | None = None
    verdict: Verdict
    metrics: dict[str, float]

    @property
    def gist(self) -> str:
        return self.summary


class Denied(Event, name="denied"):
    """A call did not run: this product denied it, or the user or another hook refused it."""

    summary: str

    @property
    def gist(self) -> str:
        return self.summary


class UserPrompted(Event, name="prompted"):
    """The host was told to ask its user whether a call may run, which would settle this review, if any."""

    session_id: str | None = None


class ActionWeighed(Event, name="action_weighed"):
    """It was found out what an action would lose, about which the agent asks for a review."""


class ReasonPassedOn(Event, name="reason_passed_on"):
    """The agent is to be told why the operator lifted its pause."""


class PromptClosed(Event, name="prompt_closed"):
    """A call about which the user was asked has ended."""


class DenialsEnded(Event, name="denials_ended"):
    """A held agent made a call that is allowed, so its denials are no longer in a row."""


class UserAsked(Event, name="user_request"):
    """The user made a request, which starts every count again."""


class TurnEnded(Event, name="turn_ended"):
    """The agent ended its turn, or tried to and was sent back for this reason."""

    sent_back: str | None = None

    @property
    def gist(self) -> str | None:
        return self.sent_back


class UserTold(Event, name="user_told"):
    """The user was shown a notice. Its words may quote the work, so they are an excerpt."""


class Paused(Event, name="paused"):
    """The agent was paused. `note` is the operator's own words."""

    cause: str
    reason: str
    note: str | None = None

    @property
    def gist(self) -> str:
        return self.note or self.reason


class Resumed(Event, name="resumed"):
    """The pause was lifted, by a review or by the operator for this reason."""

    session_id: str | None = None
    reason: str | None = None

    @property
    def gist(self) -> str | None:
        return self.reason


class SteppedIn(Event, name="stepped_in"):
    """The pause or the resume just before this was the act of the operator that `agent` names."""

    agent: str
    act: Literal["pause", "resume"]


class Retired(Event, name="retired"):
    """The operator that `agent` names retired the agent."""

    agent: str

    @property
    def gist(self) -> str:
        return f"Retired by {self.agent}."


class Returned(Event, name="returned"):
    """A retired agent worked again, which ended its retirement."""


class _OfReview(Event):
    session_id: str


class Contested(_OfReview, name="contested"):
    """The agent took a reject to review."""


class WentAhead(_OfReview, name="go_ahead"):
    """Its review ended in resume, and the agreed terms are in force."""


class ApprovalUsed(_OfReview, name="approval_used"):
    """The approved action was let through."""


class ApprovalRevoked(_OfReview, name="approval_revoked"):
    """A block, a breach or the operator's pause took the unused approval of this review back."""


class EvidenceGiven(Event, name="evidence_given"):
    """The agent gave evidence for an attested term."""

    condition_id: str


class TermJudged(Event, name="term_judged"):
    """An attested term was settled."""


class DeadlineCame(Event, name="deadline"):
    """The time of a term ran out."""


class SubagentWorked(Event, name="subagent_worked"):
    """A step of a subagent met one of the agent's terms, or touched the tests that one is about."""


class TermsSuspended(Event, name="terms_suspended"):
    """The time of a term ran out while a relative's pause held the agent, so it does not count."""


class TermsRestarted(Event, name="terms_restarted"):
    """The agent is no longer held, and its pending terms have their whole window again."""


class SharedFinding(Event, name="finding"):
    """The agent recorded a finding under a `request_id`. `finding` is a hash of what it sent."""

    finding: str
    finding_id: str


class KeyringMade(Event, name="keyring_made"):
    """The row that holds the operators' tokens was made. It stands among the agents, but is none."""


class Pruned(Event, name="pruned"):
    """On the key ring's chain: the operator began to remove what is older than `before`."""

    before: float


class Checkpoint(Event, name="checkpoint"):
    """Stands for a chain's events up to its own number, which were pruned. `head` is the last one's hash."""

    head: str


class TokenIssued(Event, name="issued"):
    """A token was made."""


class TokenRevoked(Event, name="revoked"):
    """A token was revoked."""
