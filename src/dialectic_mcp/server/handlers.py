"""From each tool's arguments to its use case. This loads the store, so it is imported late."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import NeedsChanges, Refusal
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.review.argue_work import NeedsFiles
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.moves import (
    Antithesis,
    ConcernAnswer,
    Ending,
    RaisedDefect,
    Synthesis,
    Thesis,
)
from dialectic_mcp.server import arguments
from dialectic_mcp.service.agents import checking_in, introspection, outages
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.findings import searching, sharing
from dialectic_mcp.service.replies import Reply
from dialectic_mcp.service.reviews import attesting, moves, opening, sessions, weighing
from dialectic_mcp.worktree import changes, tree_copy


def identity(service: Service, caller: Caller, sent: arguments.Identity) -> Reply:
    """Say who the caller is, after registering a delegate if a name is sent."""
    return service.read(introspection.identity, caller, sent.name, sent.session_id)


def check_in(service: Service, caller: Caller, sent: arguments.CheckIn) -> Reply:
    """Record one step, and return its verdict."""
    report = checking_in.SelfReport(**sent.model_dump(exclude={"agent_token"}))
    with outages.reminding_of_pause(service.settings, caller):
        return service.write(checking_in.check_in, caller, report)


def get_metrics(service: Service, caller: Caller, sent: arguments.GetMetrics) -> Reply:
    """Return the live state of the caller, or of the agent named."""
    return service.read(introspection.get_metrics, caller, sent.agent)


def check_conditions(service: Service, caller: Caller, sent: arguments.CheckConditions) -> Reply:
    """Check conditions against live values, without proposing them."""
    return service.read(introspection.check_conditions, caller, sent.conditions, sent.agent)


def request_dialectic_review(service: Service, caller: Caller, sent: arguments.RequestReview) -> Reply:
    """Open or find a review, and file the thesis if one is sent."""
    _require_one_subject(sent)
    if not sent.reasoning and (sent.root_cause or sent.proposed_conditions):
        raise Refusal(
            "invalid_argument",
            "a thesis needs reasoning. Send that too, or no root_cause and no proposed_conditions.",
        )
    thesis = Thesis(sent.reasoning, sent.root_cause, sent.proposed_conditions) if sent.reasoning else None
    request = opening.ReviewRequest(
        sent.issue_description,
        sent.action,
        sent.finding_id,
        sent.mode,
        sent.rounds,
        sent.temperature,
        sent.changes,
    )
    if sent.action and sent.mode == "external":
        weighing.before_request(service, caller, sent.action)
    return _with_work(
        caller,
        sent,
        lambda work: service.write(moves.request_review, caller, replace(request, work=work), thesis),
    )


def submit_thesis(service: Service, caller: Caller, sent: arguments.SubmitThesis) -> Reply:
    """Play the author's opening move."""
    move = Thesis(sent.reasoning, sent.root_cause, sent.proposed_conditions)
    return service.write(moves.make_move, caller, move, sent.session_id)


def submit_antithesis(service: Service, caller: Caller, sent: arguments.SubmitAntithesis) -> Reply:
    """Play the reviewer's concerns, which also takes an open seat."""
    move = Antithesis(
        sent.reasoning, sent.concerns, sent.contradicts, sent.observed_metrics, defects=_defects(sent.defects)
    )
    return _with_files(service, caller, move, sent.session_id)


def submit_synthesis(service: Service, caller: Caller, sent: arguments.SubmitSynthesis) -> Reply:
    """Play one side's offer or acceptance of terms."""
    move = Synthesis(
        sent.reasoning,
        sent.agrees,
        sent.proposed_conditions,
        sent.terms_id,
        sent.addresses,
        defects=_defects(sent.defects),
        answers=tuple(ConcernAnswer(**dict(each)) for each in sent.answers),
        document=sent.document,
    )
    return _with_work(
        caller,
        sent,
        lambda work: _with_files(service, caller, replace(move, work=work), sent.session_id),
    )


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


def _with_work(
    caller: Caller,
    sent: arguments.RequestReview | arguments.SubmitSynthesis,
    use_case: Callable[[Frozen | None], Reply],
) -> Reply:
    """Run a use case on the frozen document or, if it turns out to need them, on the caller's changes."""
    if sent.document:
        return use_case(frozen.of_document(sent.document))
    if caller.proof == "bearer":
        # The caller is on another machine, and no file of this one is its to read.
        return use_case(frozen.as_sent(sent.frozen_changes) if sent.frozen_changes else None)
    try:
        return use_case(None)
    except NeedsChanges as needed:
        return use_case(changes.freeze(needed.folder or caller.cwd, needed.revision))


def _with_files(
    service: Service, caller: Caller, move: Antithesis | Synthesis, session_id: str | None
) -> Reply:
    """Play a move, if need be with the unchanged files that its defects name."""
    try:
        return service.write(moves.make_move, caller, move, session_id)
    except NeedsFiles as needed:
        if caller.proof == "bearer":
            raise
        move = tree_copy.with_unchanged_texts(move, needed.work)
        return service.write(moves.make_move, caller, move, session_id)


def _require_one_subject(sent: arguments.RequestReview) -> None:
    if not (sent.changes or sent.document):
        return
    given = [name for name in ("changes", "document", "action", "finding_id") if getattr(sent, name)]
    if len(given) > 1:
        raise Refusal(
            "invalid_argument", f"a review has one subject, and this has {' and '.join(given)}. Send one."
        )
    if sent.mode == "internal":
        raise Refusal("invalid_argument", f"another agent or the model reviews {given[0]}. Leave mode out.")


def _defects(sent: Iterable[arguments.DefectArgument]) -> tuple[RaisedDefect, ...]:
    return tuple(RaisedDefect(**dict(each)) for each in sent)
