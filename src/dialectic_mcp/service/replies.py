"""What the use cases return and every edge renders. A field that is None is left out of a reply."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


def timestamp(at: float) -> str:
    """Format a time in seconds as ISO 8601 in UTC, to the millisecond."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class View(BaseModel):
    """The base of all that a reply holds. Its validator is built at first use, to keep start-up short."""

    model_config = ConfigDict(defer_build=True, extra="forbid")


class Reply(View):
    """A whole reply to a tool call. `next` tells the caller what to do now."""

    next: str


class ConditionView(View):
    """A condition as it was read, with any problem or, once agreed, its progress."""

    id: str | None = None
    text: str
    kind: str
    readings: list[str]
    problem: str | None = None
    detail: str | None = None
    suggestion: str | None = None
    warning: str | None = None
    ignored: list[str] | None = None
    state: str | None = None
    progress: str | None = None
    evidence: str | None = None


class Waiting(View):
    """A review that needs something from the caller."""

    session_id: str
    need: Literal["review", "move", "attest"]


class MoveView(View):
    """Who made a move, and how that was proven."""

    move: str
    agent: str
    proof: str | None = None
    at: str


class IdentityReply(Reply):
    """Who the caller is, what waits for it, and who spoke in its review."""

    agent: str
    proof: Literal["bearer", "configured", "host", "delegate"]
    status: Literal["active", "probation", "paused"]
    enforced: bool
    agent_token: str | None = None
    waiting: list[Waiting]
    session_id: str | None = None
    moves: list[MoveView] | None = None
    continuous: bool | None = None
    operator_command: str | None = None


class AgentStateReply(Reply):
    """An agent's verdict, metrics and terms: what `check_in` and `get_metrics` share."""

    verdict: Literal["proceed", "guide", "reject", "pause"]
    reason: str
    status: Literal["active", "probation", "paused"]
    metrics: dict[str, float]
    check_ins: int
    conditions: list[ConditionView]
    suggested_conditions: list[str] | None = None
    operator_note: str | None = None
    operator_command: str | None = None


class CheckInReply(AgentStateReply):
    """The agent's state after a step, and the reviews that wait for it."""

    waiting: list[Waiting]


class MetricsReply(AgentStateReply):
    """An agent's state, what drives each metric, and how its past terms fared."""

    agent: str
    drivers: dict[str, str]
    record: dict[str, int]


class ConditionsReply(Reply):
    """The result of a dry run of conditions."""

    ok: bool
    conditions: list[ConditionView]
    lifts_pause: bool | None = None
    suggested_conditions: list[str] | None = None


class AttestReply(Reply):
    """An attested condition after evidence or a judgement."""

    session_id: str
    condition: ConditionView
    follow_up: str
    operator_command: str | None = None


class ClaimView(View):
    """One claim of a thesis."""

    id: str
    text: str


class ConcernView(View):
    """One objection, and the claim that it contradicts."""

    id: str
    text: str
    open: bool
    claim: str | None = None
    inferred: bool | None = None
    carried: bool | None = None
    # In a review of work. `line` counts in the old text if the quote is of `removed` lines.
    fate: str | None = None
    severity: str | None = None
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    removed: bool | None = None
    unverified: bool | None = None
    # The author's latest answer to it.
    answer: str | None = None
    note: str | None = None


class SubjectView(View):
    """The version of the work under review and, for changes, their base commit and their files."""

    version: str
    base: str | None = None
    files: list[str] | None = None
    # The files whose text the reviewer does not get, each with the reason.
    not_shown: list[str] | None = None


class Discrepancy(View):
    """A metric that the reviewer quoted differently from its live value."""

    metric: str
    observed: float
    live: float


class Difference(View):
    """How the latest terms differ from those that they answer."""

    change: Literal["added", "removed"]
    condition: str


class CriticView(View):
    """One critic's questions on one claim, in an internal review's brief."""

    voice: str
    claim: str
    questions: list[str]


class SessionSummary(View):
    """A review as a list shows it."""

    session_id: str
    trigger: str | None = None
    mode: str
    phase: Literal["thesis", "antithesis", "synthesis", "escalated", "resolved"]
    outcome: Literal["resume", "block", "escalate"] | None = None
    ended_by: str | None = None
    # A dispute that reads block and withdrawn, although its new finding won.
    unopposed: bool | None = None
    round: int
    author: str
    reviewer: str | None = None
    reviewer_kind: str | None = None
    whose_move: Literal["author", "reviewer", "either", "operator", "nobody"]
    follow_up: str | None = None
    opened_at: str
    about: str | None = None
    operator_command: str | None = None


class ReviewReply(SessionSummary, Reply):
    """A review after a move, without its transcript and evidence."""

    rounds: int
    action: str | None = None
    # The only folder in which an approval of the action holds.
    folder: str | None = None
    # Why the action is held, and the start of what it would lose. A whole review has both in its evidence.
    why_held: str | None = None
    lost: list[str] | None = None
    finding_id: str | None = None
    subject: SubjectView | None = None
    recorded_cause: str | None = None
    root_cause: str | None = None
    terms_id: str | None = None
    conditions: list[ConditionView]
    suggested_conditions: list[str] | None = None
    claims: list[ClaimView]
    concerns: list[ConcernView]
    # The other side's latest reasoning.
    their_reasoning: str | None = None
    differences: list[Difference] | None = None
    discrepancies: list[Discrepancy] | None = None
    resolved_concerns: list[str] | None = None
    defeated_by: list[str] | None = None
    advice: str | None = None
    brief: list[CriticView] | None = None


class FindingView(View):
    """A finding, and its links to others."""

    finding_id: str
    status: str
    summary: str
    details: str | None = None
    subject: str | None = None
    value: str | None = None
    tags: list[str] | None = None
    author: str
    at: str
    supports: list[str] | None = None
    contradicts: list[str] | None = None
    contradicted_by: list[str] | None = None
    supersedes: list[str] | None = None
    replaced_by: str | None = None
    # The review that disputes it, or that last settled it.
    session_id: str | None = None
    possible_conflict: bool | None = None
    # Something was left out to keep this entry short.
    more: bool | None = None


class Precedent(View):
    """A resolved review, as far as it can teach another."""

    session_id: str
    trigger: str | None = None
    outcome: str | None = None
    ended_by: str | None = None
    unopposed: bool | None = None
    about: str | None = None
    recorded_cause: str | None = None
    root_cause: str | None = None
    # Where the author came out, which may be far from the root cause that it began with.
    synthesis: str | None = None
    conditions: list[ConditionView]
    follow_up: str | None = None
    open_concerns: list[str] | None = None


class FindingReply(Reply):
    """What became of a recorded finding, and the findings related to it."""

    finding_id: str
    status: Literal["current", "disputed", "superseded", "refuted"]
    related: list[FindingView]
    session_id: str | None = None
    operator_command: str | None = None


class SearchReply(Reply):
    """The findings and past reviews that match a query."""

    findings: list[FindingView]
    precedents: list[Precedent]


class TestsView(View):
    __test__ = False

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    failing: list[str] | None = None


class StepView(View):
    """A call that a hook saw. Its texts are masked."""

    at: str
    summary: str | None = None
    tool: str | None = None
    command: str | None = None
    path: str | None = None
    folder: str | None = None
    exit_code: int | None = None
    error: str | None = None
    tests: TestsView | None = None
    denied: bool | None = None


class Evidence(View):
    """The server's own knowledge of the author."""

    cause: str | None = None
    operator_note: str | None = None
    metrics_then: dict[str, float]
    metrics_now: dict[str, float]
    drivers: dict[str, str]
    check_ins: int
    record: dict[str, int]
    enforced: bool
    # The start of the user's request, and the steps that led to the review, for those who may see them.
    request: str | None = None
    steps: list[StepView] | None = None
    # For changes: the latest document that the author had reviewed.
    plan: str | None = None
    # For changes: what the project's file, at the base revision, tells reviewers.
    guidance: str | None = None
    # For an action: why it is held, and all that it would lose.
    why_held: str | None = None
    lost: list[str] | None = None
    # The operator's reason, if they have blocked this action before.
    blocked_because: str | None = None
    # In a contradiction: the new finding, then those that it conflicts with.
    findings: list[FindingView] | None = None
    precedents: list[Precedent] | None = None


class SessionReply(ReviewReply):
    """A review in full, with its transcript and the server's evidence."""

    issue_description: str | None = None
    # Each entry has `move` and `at`, and what that move or event carried.
    transcript: list[dict[str, Any]]
    evidence: Evidence
    # The work. After the first round `diff` is what changed since the last, and a new reviewer gets `whole_diff`.
    document: str | None = None
    diff: str | None = None
    whole_diff: str | None = None


class StandingReply(Reply):
    """Where a review stands, which is all that a wait returns if it runs out."""

    session_id: str
    phase: str
    whose_move: str
    round: int
    outcome: str | None = None
    ended_by: str | None = None
    reviewer_kind: str | None = None
    operator_command: str | None = None


class SessionsReply(Reply):
    """One page of reviews. `cursor` is set if there are older ones."""

    sessions: list[SessionSummary]
    cursor: str | None = None
