"""An agent as it is stored. A new field needs a default, so that stored agents still open."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from dialectic_mcp.rules.conditions.follow import Deadline, Tracker
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.detectors.ledger import Ledger
from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.eisv.state import State
from dialectic_mcp.rules.eisv.step import Cause, Verdict
from dialectic_mcp.rules.immutable import immutable

Proof = Literal["bearer", "configured", "host", "delegate"]
Status = Literal["active", "probation", "paused"]
TermState = Literal["pending", "met", "breached"]
KnownBy = Literal["conversation", "client", "revoked_token"]


@immutable
class Voice:
    """How an act was proven, and through which client it came."""

    proof: Proof
    client: str | None = None


@immutable
class Pause:
    """A stop to an agent's work: when it came, why, and at which metrics."""

    id: str
    at: float
    cause: Cause
    metrics: dict[str, float]
    # The operator's own words.
    note: str | None = None
    # The voices of the agent's check-ins from the one that paused it onward.
    voices: tuple[Voice, ...] = ()
    # Its place among the agent's automatic pauses of the last day, and among breaches in a row.
    nth_today: int = 0
    nth_breach: int = 0
    # After a breach: the cause that the terms answered, the readings that failed, and all agreed with them.
    earlier_cause: Cause | None = None
    breached: tuple[Reading, ...] = ()
    agreed: tuple[Reading, ...] = ()
    # The readings that failed, each eased if ordinary work could not meet it from here.
    eased: tuple[Reading, ...] = ()
    # The tests that were failing in the step that brought it, or brought the pause before a breach.
    red: RedTests | None = None

    @property
    def automatic(self) -> bool:
        """Whether the server imposed it, and not the operator."""
        return self.cause.kind != "operator"

    @property
    def to_rule_out(self) -> Cause:
        """The cause that new terms must rule out: after a breach, the one that the old terms answered."""
        return self.earlier_cause or self.cause


@dataclass
class Term:
    """An agreed condition while it is followed up. Its review keeps the whole text and the result."""

    id: str
    review_id: str
    text: str
    # Whether a breach pauses the agent.
    binding: bool
    trackers: tuple[Tracker, ...] = ()
    # For an attested term that still lacks evidence: how long it may take, and when that runs out.
    evidence_seconds: float | None = None
    evidence_due: Deadline | None = None


@immutable
class Approval:
    """Leave to run one exact action once."""

    review_id: str
    action: str
    until: float
    # The hash of the only folder in which it holds; None for any.
    folder: str | None = None
    # The marks of what its approver was shown would be lost. None in one that is stored in format 1 or 2.
    covers: tuple[str, ...] | None = None


@immutable
class Weighing:
    """What an action would have lost at one moment: a mark for each thing, and the excerpt that names them."""

    step: str
    marks: tuple[str, ...] = ()


@immutable
class Denial:
    """The latest denial of an action that a review could allow: hashes of both, and what it would have lost."""

    action: str
    folder: str | None
    step: str
    marks: tuple[str, ...] = ()
    # The agent has only asked about the action, and never tried it.
    untried: bool = False
    # A hash of the name of its tool.
    tool: str | None = None


@immutable
class Prompt:
    """A call about which the host was told to ask its user. If it runs, the user has accepted these terms."""

    call: str
    # A hash of what the call does.
    action: str
    # None if the user is asked at once, with no review.
    review_id: str | None
    terms_id: str | None


@immutable
class StoppedCall:
    """The hash of a call that made a loop, and until when it is denied."""

    digest: str
    until: float


@immutable
class Turn:
    """When the user last asked for something, when the agent last ended a turn, and whether it was sent back."""

    asked_at: float = 0.0
    ended_at: float = 0.0
    sent_back: bool = False


@dataclass
class Agent:
    """An agent with its estimator state, latest verdict, pause, terms in force and approvals."""

    id: str
    name: str
    # Its own id, unless it is a delegate.
    root_id: str
    created_at: float
    # A root that was given a bearer token: a pause on any member holds its whole family.
    fleet: bool = False
    eisv: State = field(default_factory=State)
    verdict: Verdict = "proceed"
    reason: str = "No check-in yet."
    pause: Pause | None = None
    recent_pauses: tuple[float, ...] = ()
    breaches_in_a_row: int = 0
    terms: list[Term] = field(default_factory=list)
    # Since when no check-in has counted toward its terms; None without terms.
    quiet_since: float | None = None
    # A deadline of its terms came while a relative's pause held it.
    suspended: bool = False
    terms_kept: int = 0
    terms_breached: int = 0
    approvals: tuple[Approval, ...] = ()
    # A breach that did not pause it and that it has not yet been told of.
    notice: str | None = None
    # What the operator said on lifting its pause, until its next step.
    resumed_with: str | None = None
    # Calls in a row that were denied while it was held.
    denials: int = 0
    # What its observed checks have shown, and where it is in its conversation.
    ledger: Ledger = field(default_factory=Ledger)
    turn: Turn = field(default_factory=Turn)
    # Keys of the actions that an approval let through in spite of a term, until they are seen to have run.
    excused: tuple[str, ...] = ()
    denied: tuple[Denial, ...] = ()
    prompts: tuple[Prompt, ...] = ()
    # For a relayed agent, which a loop does not pause.
    stopped: tuple[StoppedCall, ...] = ()
    # The operator's terms that have run out, of which the user has yet to hear.
    ended_terms: Annotated[tuple[str, ...], Field(exclude_if=lambda terms: not terms)] = ()
    # Stored only while it is true, so every other agent's state is as a release without `retire` writes it.
    retired: Annotated[bool, Field(exclude_if=lambda retired: not retired)] = False


@immutable
class Hold:
    """The pause that holds an agent, and whose pause it is."""

    agent: Agent
    pause: Pause


# Every token refers to an agent's row. The operators' refer to a row of this name, which no agent can have.
KEYRING = "/operators"


@dataclass
class AccessToken:
    """An agent's, a delegate's or an operator's token, or a browser's session. Only its hash is kept."""

    id: str
    agent_id: str
    kind: Literal["bearer", "delegate", "operator", "session"]
    hash: str
    created_at: float
    revoked_at: float | None = None
    # For an operator's token or session: the person's name. For a session: the id of the token that began it.
    operator: str | None = None
    parent: str | None = None


@immutable
class Presence:
    """What was last seen of an agent. It changes with every call, so it is no part of the record."""

    last_seen: float = 0.0
    watched_at: float | None = None
    host: str | None = None
    cwd: str | None = None
    # The open seat that it last read, and the review of its latest move.
    last_seat: str | None = None
    last_review: str | None = None
    # All that told who it is; None if that was a configured name or a valid token.
    known_by: KnownBy | None = None
    # When a bystander last asked for reviews that need a reviewer.
    asked_at: float | None = None
    # When a relay last had one of its calls judged.
    relayed_at: float | None = None

    @property
    def relayed(self) -> bool:
        """Whether its calls to other servers pass through a relay. That ends as `watched` does."""
        return self.relayed_at is not None and self.last_seen - self.relayed_at < 3600

    @property
    def by_hosts_word(self) -> bool:
        """Whether only its host says who it is: a conversation, a client, or a delegate of either."""
        return self.known_by in ("conversation", "client")

    @property
    def watched(self) -> bool:
        """Whether a hook watches it. That ends once it has gone on calling for an hour with no word from the hook."""
        return self.watched_at is not None and self.last_seen - self.watched_at < 3600
