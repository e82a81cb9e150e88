"""The arguments of each tool. Every conversation pays for these words, so they are few."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from dialectic_mcp.rules.eisv.step import StepKind, StepOutcome
from dialectic_mcp.rules.review.limits import (
    LONGEST_DOCUMENT,
    LONGEST_ITEM,
    LONGEST_PAYLOAD,
    LONGEST_TEXT,
    MOST_ANSWERED,
    MOST_ITEMS,
)
from dialectic_mcp.server.lenient import ToolArguments

# A remote server asks for the author's changes under this key of a refusal's `_meta`, and `serve --url` calls
# again with them as this argument.
NEEDS_CHANGES = "dialectic/needs-changes"
ATTACHED_CHANGES = "frozen_changes"

Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Payload = Annotated[str, Field(max_length=LONGEST_PAYLOAD)]
Key = Annotated[str, Field(max_length=300)]
Document = Annotated[str, Field(max_length=LONGEST_DOCUMENT)]
Item = Annotated[str, Field(max_length=LONGEST_ITEM)]
Items = Annotated[tuple[Item, ...], Field(max_length=MOST_ITEMS)]
Keys = Annotated[tuple[Key, ...], Field(max_length=MOST_ANSWERED)]
Unit = Annotated[float, Field(ge=0, le=1)]


class CommonArguments(ToolArguments):
    """What every tool takes: the token of the delegate that calls, if one does."""

    agent_token: Key | None = None


class InReview(CommonArguments):
    """The arguments of a tool that may name a review."""

    session_id: Key | None = None


class Freezing(CommonArguments):
    """The arguments of a tool that may need the author's changes. `serve --url` attaches them, and no model does."""

    frozen_changes: SkipJsonSchema[dict[str, Any] | None] = None


class DefectArgument(ToolArguments):
    path: Item | None = None
    quote: Item
    text: Item
    severity: Literal["critical", "major", "minor"] = "major"


class AnswerArgument(ToolArguments):
    concern: Key
    answer: Literal["fixed", "disputed"]
    note: Item = ""


Defects = Annotated[
    tuple[DefectArgument, ...],
    Field(max_length=MOST_ITEMS),
]


class Identity(InReview):
    name: Key | None = None


class CheckIn(CommonArguments):
    summary: Text = Field(min_length=1)
    outcome: StepOutcome = Field("unknown", description="Your claim; default unknown")
    exit_code: int | None = Field(None, description="The evidence")
    kind: StepKind = "other"
    action: Payload | None = Field(None, description="What you ran")
    result: Payload | None = Field(None, description="What came back")
    confidence: Unit | None = Field(None, description="0 to 1")
    complexity: Unit | None = Field(None, description="0 to 1")
    request_id: Key | None = Field(None, description="Makes a retry safe")


class GetMetrics(CommonArguments):
    agent: Key | None = Field(None, description="Default: you")


class CheckConditions(CommonArguments):
    conditions: Items
    agent: Key | None = Field(None, description="The author; default: you")


class RequestReview(Freezing):
    changes: Key | None = Field(None, description="A git revision, e.g. HEAD: all your work since")
    document: Document | None = Field(None, description="A plan, draft or other text")
    issue_description: Text | None = None
    action: Payload | None = Field(None, description="Exact high-stakes command to approve")
    finding_id: Key | None = Field(None, description="Your finding that conflicts")
    mode: Literal["external", "internal"] = Field(
        "external", description="internal: argue with your own critic"
    )
    rounds: int | None = Field(None, ge=1, le=5, description="1 to 5, default 3")
    temperature: Unit | None = Field(None, description="Critic: 0 details to 1 premises, default 0.5")
    reasoning: Text | None = Field(None, description="Your thesis, or the work's aim")
    root_cause: Text | None = Field(None, description="Needed if paused")
    proposed_conditions: Items = ()


class SubmitThesis(InReview):
    reasoning: Text
    root_cause: Text | None = Field(None, description="Needed if paused")
    proposed_conditions: Items = Field((), description='E.g. "S < 0.8 within 5 check-ins"')


class SubmitAntithesis(InReview):
    reasoning: Text
    concerns: Items = Field((), description="None if you have no objection")
    defects: Defects = ()
    contradicts: Keys = Field((), description="A claim id for each concern")
    observed_metrics: dict[str, float] = Field({}, description="E, I, S, V as you see them")


class SubmitSynthesis(Freezing, InReview):
    reasoning: Text
    agrees: bool
    proposed_conditions: Items = ()
    terms_id: Key | None = None
    addresses: Keys | None = Field(
        None, description="Concern ids answered. If you agree: default all, but internal mode needs each"
    )
    defects: Defects = ()
    answers: tuple[AnswerArgument, ...] = Field(
        (), max_length=MOST_ANSWERED, description="One for each open concern"
    )
    document: Document | None = Field(None, description="The whole revised text")

    @model_validator(mode="before")
    @classmethod
    def _answering_agrees(cls, sent: dict[str, Any]) -> dict[str, Any]:
        """An author that answers defects wants the review resolved, whether or not it says so."""
        return {"agrees": True, **sent} if sent.get("answers") else sent


class EndReview(InReview):
    end: Literal["block", "escalate", "withdraw"]
    reasoning: Text = ""
    addresses: Keys = Field((), description="Concern ids that defeated the thesis")


class GetSession(InReview):
    wait_seconds: float = Field(0, ge=0, le=50, description="0 (default) to 50")


class ListSessions(CommonArguments):
    status: Literal["open", "needs_reviewer", "mine", "all"] = Field("open", description="Default open")
    limit: int = Field(20, ge=1, le=100, description="1 to 100, default 20")
    cursor: Key | None = None


class Attest(CommonArguments):
    condition_id: Key
    note: Text = ""
    met: bool | None = None


class RecordFinding(CommonArguments):
    summary: Text = Field(min_length=1)
    details: Text | None = None
    tags: Items = ()
    subject: Text | None = Field(None, description='E.g. "db pool size"')
    value: Text | None = Field(None, description='The subject\'s value, e.g. "30"')
    supports: Items = Field((), description="Finding ids")
    contradicts: Items = Field((), description="Finding ids")
    request_id: Key | None = Field(None, description="Makes a retry safe")


class SearchFindings(CommonArguments):
    query: Text = Field("", description="Plain words, or a finding_id to read it in full")
    limit: int = Field(10, ge=1, le=50, description="1 to 50, default 10")
