"""A call that is about to be made: gathering the agent's standing for `decide`, and recording the answer.

Nearly every call passes. What only the others need is imported for them, which spares a hook that has no server.
"""

from dataclasses import replace

from dialectic_mcp.rules.agents import approvals, loops
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent, Approval
from dialectic_mcp.rules.decision import Allowances, Decision, Policy, Standing, decide, may_ask
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, Intent
from dialectic_mcp.service.agents import own_files, standings
from dialectic_mcp.service.agents.callers import Me, call_key, resolve
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, call_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.last_seen import LastSeen


def before_call(work: Work, caller: Caller, call: Intent, until: float, last_seen: LastSeen | None) -> Answer:
    """Deny the call, have the user asked about it, or say nothing."""
    me = resolve(work, caller, lock=call.stakes is not None or call.plan is not None)
    agent = me.agent
    if call.server_call_id:
        call_queries.note(work.tx, call_key(caller, call.server_call_id), agent.id, work.now)
    if call.asked:
        from dialectic_mcp.service.reviews import losses

        losses.note_request(work, agent, call.asked, approvals.folder_key(call.action.folder), call.excerpt)

    restraints = standings.restraints(work, caller, agent)
    if last_seen:
        standings.check_against(last_seen, caller, restraints)
    standing = Standing(Policy.of(work.settings), restraints, stopped=loops.stopped(agent, work.now))
    feedback = notice = None
    if call.plan is not None and not (standing.pause or call.off):
        from dialectic_mcp.service.reviews import required

        feedback, notice = required.on_leaving_plan_mode(work, caller, agent, call.plan)
    standing = replace(
        standing, plan_is_held=bool(feedback), allowances=_allowances(work, agent, standing, call)
    )
    decision = decide(standing, call)

    # Even a call that the user is asked about may run.
    own_files.before_edit(work, agent, call.files)
    if decision.answer == "pass":
        _let_through(work, agent, call, decision, until)
        if notice:
            from dialectic_mcp.service.agents import evidence

            evidence.keep_notice(work, agent, notice)
        return Answer(notice=notice)
    if decision.answer == "deny" and decision.ground == "plan":
        # The review is the record of this.
        return Answer(denial=feedback)
    return _interrupt(work, caller, me, call, decision, may_ask(standing.policy, call))


def _interrupt(work: Work, caller: Caller, me: Me, call: Intent, decision: Decision, asking: bool) -> Answer:
    """Deny the call, or have the user asked about it."""
    from dialectic_mcp.service.agents import denying, prompting, relaying

    if decision.answer == "deny":
        denied = denying.deny(work, me.agent, call, decision, asking)
        return relaying.held(work, me, call, decision, denied) if caller.relayed else denied
    if decision.review_id is None:
        return prompting.ask_at_once(work, me.agent, call)
    return prompting.ask(work, me.agent, call, decision)


def _allowances(work: Work, agent: Agent, standing: Standing, call: Intent) -> Allowances:
    """Look up what could let the call through. An ordinary call of an ordinary agent costs no query."""
    may_be_stopped = call.stakes or call.outgoing or call.standing_term
    if not (may_be_stopped or standing.pause or standing.prohibitions or agent.approvals):
        return Allowances()
    from dialectic_mcp.service.agents import prompting
    from dialectic_mcp.service.reviews import required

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


def _let_through(work: Work, agent: Agent, call: Intent, decision: Decision, until: float) -> None:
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
