"""A review as it is stored. A new field needs a default, so that stored reviews still open."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import model_validator

from dialectic_mcp.rules.agents.model import Pause, TermState, Voice
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.subjects import (
    ActionSubject,
    AnySubject,
    DoubtSubject,
    FindingSubject,
    PauseSubject,
    WorkSubject,
    of_flat_review,
)
from dialectic_mcp.rules.review.subjects.base import Trigger
from dialectic_mcp.rules.review.table import SHOWN, Phase, Role, Stage, WhoseMove

Mode = Literal["external", "internal"]
Outcome = Literal["resume", "block", "escalate"]
EndedBy = Literal[
    "agreement",
    "synthesis",
    "refutation",
    "withdrawn",
    "rounds",
    "timeout",
    "request",
    "no_reviewer",
    "policy",
    "operator",
]
ReviewerKind = Literal["peer", "delegate", "model", "evidence", "operator", "self"]
Severity = Literal["critical", "major", "minor"]
Fate = Literal["open", "fixed", "withdrawn", "accepted", "noted"]
AnswerKind = Literal["fixed", "disputed"]
FollowUp = Literal["pending", "kept", "breached"]


@immutable
class Seat:
    """Who reviews. Only an agent has `agent_id`; a model's `name` is the model's."""

    kind: ReviewerKind
    name: str
    agent_id: str | None = None
    # The operator has named it as one whose assent approves an action.
    approves: bool = False
    # For one of the author's family: a hook saw that it is not the author under another name.
    observed: bool = False

    @property
    def key(self) -> str:
        """What tells this reviewer from others. All operators are one."""
        return self.agent_id or self.kind


EVIDENCE = Seat("evidence", "evidence")
OPERATOR = Seat("operator", "operator")


@immutable
class Limits:
    """The settings that a review opened under, so that every process times it alike."""

    rounds: int
    peer_wait: float
    move_timeout: float
    evidence_timeout: float
    # The configured model, and how long a move may wait for it.
    model: str | None = None
    model_wait: float = 0.0
    refuse_praise: bool = False


@immutable
class ThesisClaim:
    """The root cause or one sentence of a thesis, with the id by which a concern names it."""

    id: str
    text: str


@immutable
class Defect:
    """Where in the work a concern lies, and how grave it is. In a document it has no `path`."""

    quote: str
    severity: Severity
    path: str | None = None
    line: int | None = None
    # The quote is of removed lines, and `line` counts in the text that had them.
    removed: bool = False
    # The model could not quote the work, even after its repair.
    unverified: bool = False


@dataclass
class Concern:
    """An objection to a claim. `inferred`: the server chose the claim. `carried`: it is from an earlier block."""

    id: str
    text: str
    claim: str | None = None
    inferred: bool = False
    open: bool = True
    # Closed only because the author agreed; it opens again if the reviewer does not.
    assumed: bool = False
    carried: bool = False
    # For a concern of the evidence reviewer's: the key of the step that it quotes.
    step: str | None = None
    # In a review of work: the version that it was raised on, the author's latest answer, and how it was closed.
    defect: Defect | None = None
    version: str | None = None
    answer: AnswerKind | None = None
    note: str | None = None
    closed_as: Fate | None = None

    @property
    def fate(self) -> Fate | None:
        """What has become of it, in a review of work."""
        return "open" if self.open else self.closed_as

    def close(self, fate: Fate) -> None:
        """Close it in a review of work."""
        self.open, self.closed_as = False, fate


@immutable
class Offer:
    """A set of terms. Equal terms have the same id."""

    id: str
    conditions: tuple[Condition, ...]


@immutable
class Stance:
    """The latest synthesis. The sides alternate, so it is always the one to answer."""

    side: Role
    agrees: bool
    terms_id: str


@dataclass
class Agreed:
    """A condition after a resume."""

    id: str
    condition: Condition
    state: TermState = "pending"
    note: str | None = None
    settled_at: float | None = None
    evidence: str | None = None
    evidence_at: float | None = None
    # Its evidence has nobody left to judge it but the operator.
    unjudged: bool = False


@immutable
class Past:
    """What earlier blocks of the same matter hand on."""

    blocks: int = 0
    reviewer: Seat | None = None
    by_operator: bool = False


@dataclass
class Review:
    """One review: what it is about, the argument so far, who reviews it and how it ended."""

    id: str
    author_id: str
    author: str
    family: str
    matter: str
    limits: Limits
    opened_at: float
    stage: Stage
    # When it entered this stage, and when the stage's deadline comes.
    since: float
    deadline: float | None = None
    mode: Mode = "external"
    temperature: float | None = None

    # What it is about.
    subject: AnySubject = field(default_factory=DoubtSubject)
    issue: str | None = None
    metrics_then: dict[str, float] = field(default_factory=dict)
    past: Past = field(default_factory=Past)

    # The argument.
    root_cause: str | None = None
    claims: list[ThesisClaim] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    terms_id: str | None = None
    # The terms that the latest synthesis replaced, if it was a counter-offer.
    countered: str | None = None
    stance: Stance | None = None
    # The start of the author's latest synthesis, by which the review is found and shown as a precedent.
    synthesis: str | None = None
    # Syntheses since the present reviewer took the seat.
    syntheses: int = 0
    # Digests of everything said so far, and of each speaker's latest move.
    said: list[str] = field(default_factory=list)
    latest: dict[str, str] = field(default_factory=dict)
    voices: list[Voice] = field(default_factory=list)
    # In a review of work: how often the author has answered, the agents that have read the latest answers,
    # and the terms that each side last stood for.
    answers: int = 0
    read_by: list[str] = field(default_factory=list)
    terms_by: dict[Role, str] = field(default_factory=dict)

    # The seat.
    seat: Seat | None = None
    # The author of the disputed finding, who is offered it first.
    first_offer: str | None = None
    # The agents that may defend the disputed findings as their authors.
    defenders: list[str] = field(default_factory=list)
    answered: bool = False
    resisted: bool = False
    model_failed: bool = False

    # The end.
    outcome: Outcome | None = None
    ended_by: EndedBy | None = None
    resolved_at: float | None = None
    defeated_by: list[str] = field(default_factory=list)
    # A dispute that closed as withdrawn because nothing opposed the new finding any more, which so won.
    unopposed: bool = False
    agreed: list[Agreed] = field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _with_subject(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and "subject" not in stored:
            return {**stored, "subject": of_flat_review(stored)}
        return stored

    @property
    def trigger(self) -> Trigger | None:
        """The name of its subject in a reply. An internal review has none."""
        return self.subject.trigger if self.mode == "external" else None

    @property
    def pause(self) -> Pause | None:
        """The pause under review, if that is the subject."""
        return self.subject.pause if isinstance(self.subject, PauseSubject) else None

    @property
    def action(self) -> str | None:
        """The masked action under review, if that is the subject."""
        return self.subject.text if isinstance(self.subject, ActionSubject) else None

    @property
    def folder(self) -> str | None:
        """The folder to which an approval of the action is bound."""
        return self.subject.folder if isinstance(self.subject, ActionSubject) else None

    @property
    def finding_id(self) -> str | None:
        """The finding under review, if that is the subject."""
        return self.subject.finding_id if isinstance(self.subject, FindingSubject) else None

    @property
    def of_work(self) -> bool:
        """Whether it is a review of changes or of a document."""
        return isinstance(self.subject, WorkSubject)

    @property
    def awaits_verdict(self) -> bool:
        """Whether a reviewer of work has yet to judge the author's answers, or concerns that were carried over."""
        if self.stage is Stage.EITHER_DUE:
            return all(each.carried or each.answer for each in self.open_concerns)
        return self.answers > 0 and self.stage in (Stage.SEAT_OPEN, Stage.REVIEWER_DUE)

    @property
    def counts(self) -> bool:
        """Whether it resumed by the word of somebody who is known not to be its author."""
        if self.outcome != "resume":
            return False
        if self.ended_by == "operator":
            return True
        return self.seat is not None and (self.seat.kind != "delegate" or self.seat.observed)

    @property
    def phase(self) -> Phase:
        return SHOWN[self.stage][0]

    @property
    def whose_move(self) -> WhoseMove:
        return SHOWN[self.stage][1]

    @property
    def is_open(self) -> bool:
        return self.stage is not Stage.RESOLVED

    @property
    def reviewer_id(self) -> str | None:
        return self.seat.agent_id if self.seat else None

    @property
    def reviewer_kind(self) -> ReviewerKind | None:
        return self.seat.kind if self.seat else None

    @property
    def reviewer_may_move(self) -> bool:
        """Whether the stage allows the seated reviewer a move."""
        return self.stage in (Stage.SEATED, Stage.EITHER_DUE, Stage.REVIEWER_DUE)

    @property
    def round(self) -> int:
        """The present round, from 1. A round is two syntheses, or one in an internal review.

        In a review of work, each answer of the author's begins a round.
        """
        if self.of_work:
            return min(self.answers + 1, self.limits.rounds)
        done = self.syntheses
        if done and not self.is_open:
            # The synthesis that ended the review began no further round.
            done -= 1
        per_round = 1 if self.mode == "internal" else 2
        return min(done // per_round + 1, self.limits.rounds)

    @property
    def terms(self) -> tuple[Condition, ...]:
        """The latest terms proposed."""
        return self.terms_of(self.terms_id)

    def terms_of(self, terms_id: str | None) -> tuple[Condition, ...]:
        """Return the conditions of the offer with this id, or none if there is no such offer."""
        return next((offer.conditions for offer in self.offers if offer.id == terms_id), ())

    def hear(self, pause: Pause | None) -> None:
        """Refresh the review's copy of its pause, if `pause` is that one.

        The copy keeps who checked in under the pause, which the author forgets on a resume.
        """
        if pause and isinstance(self.subject, PauseSubject) and pause.id == self.subject.pause.id:
            self.subject.pause = pause

    def role_of(self, agent_id: str | None) -> Role:
        """Return an agent's role here: author, reviewer, or newcomer if it is neither."""
        if agent_id == self.author_id:
            return Role.AUTHOR
        return Role.REVIEWER if agent_id and agent_id == self.reviewer_id else Role.NEWCOMER

    @property
    def open_concerns(self) -> list[Concern]:
        return [concern for concern in self.concerns if concern.open]

    @property
    def next_concern_id(self) -> str:
        return f"concern-{len(self.concerns) + 1}"

    @property
    def was_refused(self) -> bool:
        """Whether it ended in a block, other than a withdrawal before anybody answered."""
        return self.outcome == "block" and (self.answered or self.ended_by != "withdrawn")

    @property
    def operator_only(self) -> bool:
        """Whether only the operator may resume it, because the operator paused or blocked its matter."""
        return self.past.by_operator or self.subject.operator_only

    @property
    def beyond_reviewer(self) -> bool:
        """Whether an agreement with the seated reviewer still needs the operator's word."""
        if self.seat is None or self.seat.kind == "operator":
            return False
        return self.operator_only or (self.action is not None and not self.seat.approves)

    @property
    def unjudged_evidence(self) -> list[Agreed]:
        """The pending terms for which the author has given evidence."""
        return [each for each in self.agreed if each.state == "pending" and each.evidence is not None]

    @property
    def follow_up(self) -> FollowUp | None:
        """How the agreed terms have fared as a whole, or None if none were agreed."""
        states = {each.state for each in self.agreed}
        if not states:
            return None
        if "breached" in states:
            return "breached"
        return "pending" if "pending" in states else "kept"
