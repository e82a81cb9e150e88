"""How an agent's state reads in a reply."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import Agent, Hold, Term
from dialectic_mcp.rules.conditions import follow
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import matters, offers
from dialectic_mcp.rules.review.deadlines import abandoned_before, is_abandoned
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.table import Role, Stage
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.replies import ConditionView, Waiting
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries

SHOW_COMMAND = "show operator_command to the user"
REGISTER = "Chats may share this connection: call identity(name=...) once, and pass its agent_token always."
_GO_ON = {
    "proceed": "Carry on.",
    "guide": "Read reason, and change course before your next step.",
    "reject": "Report what really happened. If the evidence misleads, contest this with submit_thesis.",
}
_NEEDS = {
    "move": 'It is your move in a review: call get_session(session_id="{}").',
    "review": 'A review needs a reviewer: call get_session(session_id="{}") if you can help.',
    "attest": 'Evidence waits for your verdict: call get_session(session_id="{}").',
}


def condition_view(condition: Condition) -> ConditionView:
    """Show a checked condition, with its readings as canonical text."""
    readings = [str(each) for each in condition.readings]
    ignored = list(condition.ignored) or None
    return ConditionView(**{**vars(condition), "readings": readings, "ignored": ignored})


def progress(work: Work, agent: Agent, term: Term) -> str:
    """Say in a few words how far a term in force has got."""
    if not term.trackers:
        return "needs evidence: call attest" if term.evidence_due else "evidence given, not yet judged"
    values = metrics(agent.eisv)
    return "; ".join(follow.progress(each, values, work.now) for each in term.trackers)


def terms_in_force(work: Work, agent: Agent) -> list[ConditionView]:
    """Show each term that the agent is under, with its progress."""
    return [
        ConditionView(
            id=term.id,
            text=term.text,
            kind="measured" if term.trackers else "attested",
            readings=[str(each.reading) for each in term.trackers],
            state="pending",
            progress=progress(work, agent, term),
        )
        for term in agent.terms
    ]


def record(agent: Agent) -> dict[str, int]:
    """Count the terms that the agent has kept and breached."""
    return {"kept": agent.terms_kept, "breached": agent.terms_breached}


def waiting(work: Work, agent: Agent) -> list[Waiting]:
    """List up to three reviews that need something from this agent."""
    since = abandoned_before(work.seat_policy, work.now)
    found = (_need(work, review, agent) for review in review_queries.waiting_for(work.tx, agent.id, since))
    return list(islice(filter(None, found), 3))


def state_fields(
    work: Work, agent: Agent, waits: Sequence[Waiting] = (), *, shared: bool = False, own: bool = True
) -> dict[str, Any]:
    """Return the fields that `check_in` and `get_metrics` share. Only an agent's `own` reply quotes its steps."""
    hold = work.hold_on(agent)
    fields: dict[str, Any] = {
        "status": pauses.status(agent, hold),
        "metrics": metrics(agent.eisv),
        "check_ins": agent.eisv.check_ins,
        "conditions": terms_in_force(work, agent),
    }
    if hold is None:
        then = f"{_GO_ON[agent.verdict]} {aside(waits, shared=shared)}".strip()
        return fields | {"verdict": agent.verdict, "reason": agent.reason, "next": then}
    if hold.agent is agent and hold.pause.automatic:
        live = evidence.own_live(work, agent) if own else work.live(agent)
        fields["suggested_conditions"] = offers.suggested_terms(hold.pause, live)
    return fields | {
        "verdict": "pause",
        "reason": hold_reason(work, agent, hold, quoting=own),
        "operator_note": hold.pause.note,
        "operator_command": hold_command(work, hold),
        "next": way_out(work, agent, hold),
    }


def aside(waits: Sequence[Waiting], *, shared: bool) -> str:
    """Return a second sentence for an agent that is not held, if there is anything to add."""
    if waits:
        return _NEEDS[waits[0].need].format(waits[0].session_id)
    return REGISTER if shared else ""


def hold_reason(work: Work, agent: Agent, hold: Hold, *, quoting: bool) -> str:
    """Say why the agent is held, and whether by a relative's pause. A relative's steps are never quoted."""
    if hold.agent is not agent:
        return f"A pause on another member of your family holds you. {hold.pause.cause.reason}"
    return evidence.cause_of(work, agent.id, hold.pause) if quoting else hold.pause.cause.reason


def way_out(work: Work, agent: Agent, hold: Hold) -> str:
    """Tell a held agent to stop, and which call or command leads out of the pause."""
    if hold.agent is not agent:
        how = " (your root: call without agent_token)" if hold.agent.id == agent.root_id else ""
        return f"Stop working: the paused agent{how} has to take this to review. Or {SHOW_COMMAND}."
    mine = [each for each in review_queries.open_with(work.tx, agent.id) if each.author_id == agent.id]
    review = next((each for each in mine if each.matter == matters.pause_matter(hold.pause)), None)
    if review and review.phase == "escalated":
        return f"Stop working: review {review.id} waits for the operator, so {SHOW_COMMAND}."
    if review and review.stage is not Stage.THESIS:
        return f'Stop working, and go on with get_session(session_id="{review.id}"). Or {SHOW_COMMAND}.'
    if review:
        call = f'submit_thesis(session_id="{review.id}", '
    else:
        # A bare thesis would go to another review that still lacks one.
        call = "request_dialectic_review(" if any(not each.claims for each in mine) else "submit_thesis("
    call += "reasoning, root_cause, proposed_conditions)"
    if not hold.pause.automatic:
        return f"Stop working: only the operator lifts this pause, so {SHOW_COMMAND}. To state your case, call {call}."
    return f"Stop working, and call {call}. Or {SHOW_COMMAND}."


def hold_command(work: Work, hold: Hold) -> str:
    """Return the command by which the operator ends this pause.

    Deciding the pause's review keeps the terms on its table, which a plain resume would drop.
    """
    review = review_queries.open_on(work.tx, hold.agent.id, matters.pause_matter(hold.pause))
    if review and review.terms:
        return commands.decide(work.settings, review)
    return commands.resume(work.settings, hold.agent)


def refuse_held(work: Work, agent: Agent, hold: Hold, cause: str) -> Refusal:
    """Build the refusal of something that a held agent may not do, with the way out of its pause."""
    remedy = f"{way_out(work, agent, hold)} operator_command: {hold_command(work, hold)}"
    return Refusal("not_eligible", f"{cause} {remedy}")


def _need(work: Work, review: Review, agent: Agent) -> Waiting | None:
    if not work.shows(review, agent):
        return None
    if review.role_of(agent.id) is Role.NEWCOMER:
        return Waiting(session_id=review.id, need="review") if work.invites(review, agent) else None
    if review.is_open:
        return Waiting(session_id=review.id, need="move")
    if is_abandoned(review, work.seat_policy, work.now):
        return None
    return Waiting(session_id=review.id, need="attest")
