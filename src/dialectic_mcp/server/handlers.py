"""From each tool's arguments to its use case. This loads the store, so it is imported late."""

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.moves import Antithesis, Ending, Synthesis, Thesis
from dialectic_mcp.server import arguments
from dialectic_mcp.service.agents import checking_in, introspection, outages
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.findings import searching, sharing
from dialectic_mcp.service.replies import Reply
from dialectic_mcp.service.reviews import attesting, moves, opening, sessions


def identity(service: Service, caller: Caller, sent: arguments.Identity) -> Reply:
    """Say who the caller is, after registering a delegate if a name is sent."""
    return service.read(introspection.identity, caller, sent.name, sent.session_id)


def check_in(service: Service, caller: Caller, sent: arguments.CheckIn) -> Reply:
    """Record one step, and return its verdict."""
    report = checking_in.Report(**sent.model_dump(exclude={"agent_token"}))
    with outages.telling_of_pause(service.settings, caller):
        return service.write(checking_in.check_in, caller, report)


def get_metrics(service: Service, caller: Caller, sent: arguments.GetMetrics) -> Reply:
    """Return the live state of the caller, or of the agent named."""
    return service.read(introspection.get_metrics, caller, sent.agent)


def check_conditions(service: Service, caller: Caller, sent: arguments.CheckConditions) -> Reply:
    """Check conditions against live values, without proposing them."""
    return service.read(introspection.check_conditions, caller, sent.conditions, sent.agent)


def request_dialectic_review(service: Service, caller: Caller, sent: arguments.RequestReview) -> Reply:
    """Open or find a review, and file the thesis if a whole one is sent."""
    request = opening.Request(
        sent.issue_description, sent.action, sent.finding_id, sent.mode, sent.rounds, sent.temperature
    )
    thesis = None
    if sent.reasoning and sent.root_cause:
        thesis = Thesis(sent.reasoning, sent.root_cause, sent.proposed_conditions)
    elif sent.reasoning or sent.root_cause or sent.proposed_conditions:
        raise Refusal(
            "invalid_argument",
            "a thesis needs both reasoning and root_cause. Send both, or neither and no proposed_conditions.",
        )
    return service.write(moves.request_review, caller, request, thesis)


def submit_thesis(service: Service, caller: Caller, sent: arguments.SubmitThesis) -> Reply:
    """Play the author's opening move."""
    move = Thesis(sent.reasoning, sent.root_cause, sent.proposed_conditions)
    return service.write(moves.make_move, caller, move, sent.session_id)


def submit_antithesis(service: Service, caller: Caller, sent: arguments.SubmitAntithesis) -> Reply:
    """Play the reviewer's concerns, which also takes an open seat."""
    move = Antithesis(sent.reasoning, sent.concerns, sent.contradicts, sent.observed_metrics)
    return service.write(moves.make_move, caller, move, sent.session_id)


def submit_synthesis(service: Service, caller: Caller, sent: arguments.SubmitSynthesis) -> Reply:
    """Play one side's offer or acceptance of terms."""
    move = Synthesis(sent.reasoning, sent.agrees, sent.proposed_conditions, sent.terms_id, sent.addresses)
    return service.write(moves.make_move, caller, move, sent.session_id)


def end_review(service: Service, caller: Caller, sent: arguments.EndReview) -> Reply:
    """Block, escalate or withdraw a review."""
    return service.write(
        moves.make_move, caller, Ending(sent.end, sent.reasoning, sent.addresses), sent.session_id
    )


def list_sessions(service: Service, caller: Caller, sent: arguments.ListSessions) -> Reply:
    """Return one page of reviews, newest first."""
    return service.read(sessions.list_sessions, caller, sent.status, sent.limit, sent.cursor)


def attest(service: Service, caller: Caller, sent: arguments.Attest) -> Reply:
    """Give evidence for an attested condition, or judge it."""
    return service.write(attesting.attest, caller, sent.condition_id, sent.note, sent.met)


def record_finding(service: Service, caller: Caller, sent: arguments.RecordFinding) -> Reply:
    """Share a finding, which may open a review if it conflicts with another."""
    draft = sharing.Draft(**sent.model_dump(exclude={"agent_token"}))
    return service.write(sharing.record_finding, caller, draft)


def search_findings(service: Service, caller: Caller, sent: arguments.SearchFindings) -> Reply:
    """Search the findings and past reviews."""
    return service.read(searching.search_findings, caller, sent.query, sent.limit)
