"""What the operator's reading use cases return. Where a tool has the same field, it has the same name."""

from typing import Literal

from dialectic_mcp.service.replies import (
    ConcernView,
    ConditionView,
    FindingView,
    SessionSummary,
    StepView,
    View,
)

Need = Literal["decide", "review", "attest", "resume", "idle_terms"]


class Whereabouts(View):
    agent: str
    status: Literal["active", "probation", "paused"]
    host: str | None = None
    cwd: str | None = None
    last_activity: str | None = None


class ApprovalView(View):
    """An approval that is not used yet."""

    session_id: str
    action: str
    folder: str | None = None
    until: str


class AgentSummary(Whereabouts):
    verdict: str
    reason: str
    metrics: dict[str, float]
    check_ins: int
    conditions: list[ConditionView]
    record: dict[str, int]
    enforced: bool
    operator_note: str | None = None
    operator_command: str | None = None
    retired: bool | None = None


class PastCheckIn(View):
    at: str
    verdict: str
    summary: str
    metrics: dict[str, float]


class AgentDetail(AgentSummary):
    drivers: dict[str, str]
    # The latest check-ins, oldest first.
    history: list[PastCheckIn]
    # The start of the user's latest request, and the latest steps that a hook saw.
    request: str | None = None
    steps: list[StepView] | None = None
    approvals: list[ApprovalView]
    settled_conditions: list[ConditionView]
    sessions: list[SessionSummary]


class InboxItem(Whereabouts):
    need: Need
    since: str
    why: str
    session_id: str | None = None
    trigger: str | None = None
    phase: str | None = None
    outcome: str | None = None
    ended_by: str | None = None
    recorded_cause: str | None = None
    operator_note: str | None = None
    issue_description: str | None = None
    action: str | None = None
    folder: str | None = None
    why_held: str | None = None
    lost: list[str] | None = None
    finding_id: str | None = None
    findings: list[FindingView] | None = None
    root_cause: str | None = None
    their_reasoning: str | None = None
    concerns: list[ConcernView] | None = None
    conditions: list[ConditionView] | None = None
    request: str | None = None
    # The last few steps that led here.
    steps: list[StepView] | None = None
    # What `operator_command` does if it is run as it stands.
    effect: str
    operator_command: str


class TermCounts(View):
    kept: int = 0
    breached: int = 0
    pending: int = 0
    # Breached, as a share of kept and breached.
    breach_rate: float | None = None


class ReviewerRecord(TermCounts):
    reviewer: str
    reviewer_kind: str
    sessions: int


class Stats(View):
    """All but `sessions` and `internal` is about external reviews: an internal one decides nothing."""

    sessions: int
    internal: int
    in_progress: int
    outcomes: dict[str, int]
    ended_by: dict[str, dict[str, int]]
    seconds_to_resolve: dict[str, float] | None = None
    terms: TermCounts
    reviewers: list[ReviewerRecord]


class Happening(View):
    """One event, as `watch` tells it. `outcome` and `ended_by` are set if it ended or escalated a review."""

    at: str
    event: str
    agent: str
    session_id: str | None = None
    verdict: str | None = None
    agrees: bool | None = None
    condition_id: str | None = None
    text: str | None = None
    outcome: str | None = None
    ended_by: str | None = None
    metrics: dict[str, float] | None = None
    # What a hook saw of the call.
    step: StepView | None = None
