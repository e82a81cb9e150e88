"""Events on the chain of a review. Together they are its transcript."""

from typing import Any, Literal, NotRequired, TypedDict

from dialectic_mcp.rules.agents.model import Proof
from dialectic_mcp.rules.events.base import Event


class ClaimData(TypedDict):
    id: str
    text: str


class ConcernData(TypedDict):
    id: str
    text: str
    claim: str | None
    # For a defect.
    severity: NotRequired[str]
    quote: NotRequired[str]
    path: NotRequired[str]
    line: NotRequired[int]


class AnswerData(TypedDict):
    concern: str
    answer: str
    note: str


class DiscrepancyData(TypedDict):
    metric: str
    observed: float
    live: float


class Requested(Event, name="request"):
    """The review was opened."""

    agent: str
    issue_description: str | None = None
    action: str | None = None
    version: str | None = None
    proof: Proof | None = None
    client: str | None = None

    @property
    def gist(self) -> str | None:
        return self.action or self.issue_description


class MoveMade(Event):
    """One of the four moves, and who made it."""

    agent: str
    reasoning: str
    role: Literal["author", "critic", "reviewer"]
    reviewer_kind: str | None = None
    proof: Proof | None = None
    client: str | None = None

    def data(self) -> dict[str, Any]:
        """Return the fields as they are stored: what was said comes before the speaker's details."""
        fields = super().data()
        details = ("role", "reviewer_kind", "proof", "client")
        return dict(sorted(fields.items(), key=lambda item: item[0] in details))

    @property
    def gist(self) -> str | None:
        return self.reasoning or None


class ThesisMade(MoveMade, name="thesis"):
    root_cause: str | None = None
    claims: list[ClaimData]
    terms_id: str | None = None
    conditions: list[str]

    @property
    def gist(self) -> str:
        return self.root_cause or self.reasoning


class AntithesisMade(MoveMade, name="antithesis"):
    concerns: list[ConcernData]
    observed_metrics: dict[str, float] | None = None
    discrepancies: list[DiscrepancyData] | None = None


class SynthesisMade(MoveMade, name="synthesis"):
    agrees: bool
    addresses: list[str]
    terms_id: str | None = None
    conditions: list[str]
    # In a review of work: the version that it is about, the author's answers, and the reviewer's new defects.
    version: str | None = None
    answers: list[AnswerData] | None = None
    concerns: list[ConcernData] | None = None


class EndingMade(MoveMade, name="end"):
    end: Literal["block", "escalate", "withdraw"]
    addresses: list[str] | None = None


class Decided(Event, name="decision"):
    """The operator settled the review."""

    agent: str
    outcome: Literal["resume", "block"]
    reasoning: str
    conditions: list[str] | None = None

    @property
    def gist(self) -> str:
        return self.reasoning


class TermsBound(Event, name="terms_bound"):
    """The agreed terms are in force."""

    terms_id: str | None = None


class Noted(Event):
    """An event that is told by its `note`, and that may name an agent and a term."""

    agent: str | None = None
    condition_id: str | None = None
    note: str

    def data(self) -> dict[str, Any]:
        """Return the fields as they are stored: the note is last, but for where a seat went."""
        last = {"note": 1, "passed_to": 2}
        return dict(sorted(super().data().items(), key=lambda item: last.get(item[0], 0)))

    @property
    def gist(self) -> str | None:
        return self.note or None


class SeatPassed(Noted, name="seat_passed"):
    """The seat went to the next in line."""

    passed_to: str


class ReviewerFailed(SeatPassed, name="reviewer_failed"):
    """The model or the evidence reviewer could not answer, so the seat went on."""


class SeatLost(Noted, name="seat_lost"):
    """The reviewer may no longer review."""


class SeatKept(Noted, name="seat_kept"):
    """A slow reviewer keeps the seat, since nobody else could take it."""


class SeatOpened(Noted, name="seat_opened"):
    """The seat is no longer kept for the author of the disputed finding."""


class SeatOffered(Noted, name="seat_offered"):
    """The seat is now kept for the author of another finding."""


class TimedOut(Noted, name="timeout"):
    """A move did not come in time."""


class Closed(Noted, name="closed"):
    """The dispute went away, or a review of newer work took its place, so the review was withdrawn."""


class AnswersRead(Noted, name="answers_read"):
    """An agent that may judge the author's answers has been shown them, with the version that they are about."""


class LossChanged(Noted, name="loss_changed"):
    """The action under review would lose something else than when it was last weighed."""


class LossShown(Noted, name="loss_shown"):
    """A reviewer has been shown what the action would lose now, so its assent covers that."""


class ModelNamed(Noted, name="model_named"):
    """The endpoint answered as another model than the configured one."""

    served_by: str


class EvidenceOffered(Noted, name="evidence"):
    """The author gave evidence for an attested term."""


class EvidenceUnjudged(Noted, name="evidence_unjudged"):
    """Nobody judged the evidence in time, so it is the operator's."""


class Judged(Noted, name="judgement"):
    """The reviewer or the operator settled an attested term."""

    met: bool


class TermMet(Noted, name="term_met"):
    """A term was kept."""


class TermBreached(Noted, name="term_breached"):
    """A term was breached."""
