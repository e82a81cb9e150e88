"""From each tool's arguments to its use case. This loads the store, so it is imported late."""

from dialectic_mcp.agents.caller import Caller
from dialectic_mcp.errors import Refusal
from dialectic_mcp.replies import Reply
from dialectic_mcp.review.moves import Antithesis, Ending, Synthesis, Thesis
from dialectic_mcp.server import arguments
from dialectic_mcp.service.agents import checking_in, introspection
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.findings import searching, sharing
from dialectic_mcp.service.reviews import attesting, moves, opening, sessions


def identity(service: Service, caller: Caller, sent: arguments.Identity) -> Reply:
    return service.read(introspection.identity, caller, sent.name, sent.session_id)


def check_in(service: Service, caller: Caller, sent: arguments.CheckIn) -> Reply:
    return service.write(
        checking_in.check_in, caller, checking_in.Report(**sent.model_dump(exclude={"agent_token"}))
    )


def get_metrics(service: Service, caller: Caller, sent: arguments.GetMetrics) -> Reply:
    return service.read(introspection.get_metrics, caller, sent.agent)


def check_conditions(service: Service, caller: Caller, sent: arguments.CheckConditions) -> Reply:
    return service.read(introspection.check_conditions, caller, sent.conditions, sent.agent)


def request_dialectic_review(service: Service, caller: Caller, sent: arguments.RequestReview) -> Reply:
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
    move = Thesis(sent.reasoning, sent.root_cause, sent.proposed_conditions)
    return service.write(moves.make_move, caller, move, sent.session_id)


def submit_antithesis(service: Service, caller: Caller, sent: arguments.SubmitAntithesis) -> Reply:
    move = Antithesis(sent.reasoning, sent.concerns, sent.contradicts, sent.observed_metrics)
    return service.write(moves.make_move, caller, move, sent.session_id)


def submit_synthesis(service: Service, caller: Caller, sent: arguments.SubmitSynthesis) -> Reply:
    move = Synthesis(sent.reasoning, sent.agrees, sent.proposed_conditions, sent.terms_id, sent.addresses)
    return service.write(moves.make_move, caller, move, sent.session_id)


def end_review(service: Service, caller: Caller, sent: arguments.EndReview) -> Reply:
    return service.write(
        moves.make_move, caller, Ending(sent.end, sent.reasoning, sent.addresses), sent.session_id
    )


def list_sessions(service: Service, caller: Caller, sent: arguments.ListSessions) -> Reply:
    return service.read(sessions.list_sessions, caller, sent.status, sent.limit, sent.cursor)


def attest(service: Service, caller: Caller, sent: arguments.Attest) -> Reply:
    return service.write(attesting.attest, caller, sent.condition_id, sent.note, sent.met)


def record_finding(service: Service, caller: Caller, sent: arguments.RecordFinding) -> Reply:
    draft = sharing.Draft(**sent.model_dump(exclude={"agent_token"}))
    return service.write(sharing.record_finding, caller, draft)


def search_findings(service: Service, caller: Caller, sent: arguments.SearchFindings) -> Reply:
    return service.read(searching.search_findings, caller, sent.query, sent.limit)
