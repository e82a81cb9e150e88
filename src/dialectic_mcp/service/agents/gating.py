"""A call that is about to be made: gathering the agent's standing for `decide`, and recording the answer."""

from dataclasses import replace

from dialectic_mcp.rules.agents import approvals, loops, pauses, wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent, Approval
from dialectic_mcp.rules.decision import Allowances, Decision, Policy, Standing, decide, may_ask
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, Excerpt, Intent, Refused
from dialectic_mcp.service.agents import evidence, messages, own_files, prompting, relaying, standings
from dialectic_mcp.service.agents.callers import call_key, resolve
from dialectic_mcp.service.reviews import actions, losses, required
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, call_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.last_seen import LastSeen

# The record's words for the denials whose result no review of the action tells.
BLOCKED = "Denied: the operator blocked it"
OPERATORS = "Denied: it is the operator's command"
UNREVIEWED = "Denied: its changes need a review first"


def before_call(work: Work, caller: Caller, call: Intent, until: float, last_seen: LastSeen | None) -> Answer:
    """Deny the call, have the user asked about it, or say nothing."""
    me = resolve(work, caller, lock=call.stakes is not None or call.plan is not None)
    agent = me.agent
    if call.server_call_id:
        call_queries.note(work.tx, call_key(caller, call.server_call_id), agent.id, work.now)
    if call.asked:
        losses.note_request(work, agent, call.asked, approvals.folder_key(call.action.folder), call.excerpt)

    restraints = standings.restraints(work, caller, agent)
    if last_seen:
        standings.check_against(last_seen, caller, restraints)
    standing = Standing(Policy.of(work.settings), restraints, stopped=loops.stopped(agent, work.now))
    plan = required.PlanState()
    if call.plan is not None and not (standing.pause or call.off):
        plan = required.on_leaving_plan_mode(work, caller, agent, call.plan)
    standing = replace(
        standing, plan_is_held=bool(plan.feedback), allowances=_allowances(work, agent, standing, call)
    )
    decision = decide(standing, call)

    # Even a call that the user is asked about may run.
    own_files.before_edit(work, agent, call.files)
    match decision.answer:
        case "deny" if decision.ground == "plan":
            # The review is the record of this.
            return Answer(denial=plan.feedback)
        case "deny":
            denied = _deny(work, agent, call, decision, may_ask(standing.policy, call))
            return relaying.held(work, me, call, decision, denied) if caller.relayed else denied
        case "ask" if decision.review_id is None:
            return prompting.ask_at_once(work, agent, call)
        case "ask":
            return prompting.ask(work, agent, call, decision)
        case "pass":
            answer = _let_through(work, agent, call, decision, until)
            if plan.notice:
                evidence.keep_notice(work, agent, plan.notice)
            return replace(answer, notice=plan.notice or answer.notice)


def after_refusal(work: Work, caller: Caller, refused: Refused) -> Answer:
    """Record a call that the user or another hook refused. One that we denied is recorded already."""
    agent = resolve(work, caller).agent
    if not agent_queries.event_of_request(work.tx, agent.id, refused.key):
        work.tx.lock(agent)
        _record(work, agent, refused.key, "Refused by the user or a hook", refused.excerpt)
    return Answer()


def _allowances(work: Work, agent: Agent, standing: Standing, call: Intent) -> Allowances:
    """Look up what could let the call through. An ordinary call of an ordinary agent costs no query."""
    may_be_stopped = call.stakes or call.outgoing or call.standing_term
    if not (may_be_stopped or standing.pause or standing.prohibitions or agent.approvals):
        return Allowances()
    asking = may_ask(standing.policy, call)
    return Allowances(
        tuple(each for each in approvals.unused(agent, work.now) if _counts(work, each)),
        already_approved=agent_queries.event_of_request(work.tx, agent.id, call.attempt) is not None,
        loses_own_files=call.stakes is not None and own_files.are_own(work, agent, call.stakes.versions),
        pause_review=prompting.review_of_pause(work, agent) if asking else None,
        action_review=prompting.review_of_action(work, agent, call) if asking else None,
        ask_at_once=asking and call.stakes is not None and prompting.may_ask_at_once(work, agent, call),
        reviewed=required.reviewed(work, agent) if call.outgoing else (),
    )


def _counts(work: Work, approval: Approval) -> bool:
    """Say whether an approval counts. A chat or the model may have given one that is stored in format 1 or 2."""
    if approval.covers is not None:
        return True
    review = work.tx.get(REVIEW, approval.review_id)
    if "operator" in (review.ended_by, review.reviewer_kind):
        return True
    if review.reviewer_id is None:
        return work.settings.reviewer.may_approve
    reviewer = work.tx.get(AGENT, review.reviewer_id)
    return not (work.is_bystander(reviewer) or work.is_bystander(work.tx.get(AGENT, reviewer.root_id)))


def _let_through(work: Work, agent: Agent, call: Intent, decision: Decision, until: float) -> Answer:
    """Spend the approval, under the key by which a second attempt at this event finds that it was."""
    if approval := decision.spends:
        work.tx.lock(agent)
        if work.now > until:
            raise Refusal("busy", "the database did not answer in time.")
        approvals.spend(agent, approval, excuses=decision.ground == "term")
        work.tx.log(agent, of_agents.ApprovalUsed(session_id=approval.review_id), work.now, call.attempt)
    if agent.denials:
        work.tx.lock(agent)
        agent.denials = 0
        work.tx.log(agent, of_agents.DenialsEnded(), work.now)
    return Answer()


def _deny(work: Work, agent: Agent, call: Intent, decision: Decision, asking: bool) -> Answer:
    """Record a denial once for each attempt. A held agent that keeps trying has its turn ended."""
    hold = work.hold_on(agent)
    reviewable = decision.ground in ("term", "standing_term", "gate")
    summary, why = _words(work, agent, call, decision)
    liftable = decision.ground == "pause" and hold is not None and hold.pause.automatic and not call.stakes
    blocked = (
        actions.operators_block(work, agent.id, actions.as_reviewed(call.action, call.excerpt))
        if reviewable
        else None
    )
    if blocked:
        summary, why = BLOCKED, wording.blocked(blocked, call.action.text)
    elif asking and (reviewable or liftable):
        why = f"{why}\n{prompting.WAY_TO_PROMPT}"

    excerpt = call.excerpt
    if decision.term and not excerpt.why:
        excerpt = replace(excerpt, why=losses.FORBIDDEN)
    earlier = agent_queries.event_of_request(work.tx, agent.id, call.key)
    # A host that uses an id again makes another call.
    key = f"denied {call.attempt}" if earlier else call.key
    if not (earlier and agent_queries.event_of_request(work.tx, agent.id, key)):
        work.tx.lock(agent)
        pauses.count_denial(agent, held=hold is not None)
        if reviewable:
            losses.note_denial(work, agent, approvals.denial(call, key), excerpt)
        _record(work, agent, key, summary, excerpt)
    if hold and pauses.keeps_trying(agent, work.settings.estimator):
        return Answer(denial=why, stop=messages.of_ended_turn(work, agent, hold))
    return Answer(denial=why)


def _words(work: Work, agent: Agent, call: Intent, decision: Decision) -> tuple[str, str]:
    """Word a denial for the record, and for the agent."""
    if decision.ground == "operator":
        return OPERATORS, wording.OPERATORS
    if hold := work.hold_on(agent):
        return "Denied: the agent is held", messages.of_hold(work, agent, hold)
    if decision.ground == "loop":
        return "Denied: it repeats a loop", loops.DENIED
    if decision.outgrown and call.stakes:
        unseen = approvals.unseen(decision.outgrown, call.stakes.marks)
        new = [
            line
            for mark, line in zip(call.stakes.marks, call.excerpt.lost or (), strict=False)
            if mark in unseen
        ]
        return "Denied: it would lose more than was approved", wording.outgrown(
            new, call.stakes, call.action.text
        )
    if term := decision.term:
        return f"Denied: term {term.term_id} forbids it", wording.forbidden(term, call.action.text)
    if call.standing_term:
        why = wording.forbidden_by_project(call.standing_term, call.action.text)
        return "Denied: a standing term forbids it", why
    if decision.ground == "unreviewed":
        return UNREVIEWED, required.of_held_push(work, agent, call.outgoing)
    assert call.stakes
    return "Denied: it needs a review first", wording.needs_review(call.stakes, call.action.text)


def _record(work: Work, agent: Agent, key: str, summary: str, excerpt: Excerpt) -> None:
    work.tx.log(agent, of_agents.Denied(summary=summary), work.now, key)
    evidence.keep(work, agent, key, "denied", replace(excerpt, summary=summary))
