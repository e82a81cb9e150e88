"""An agent asks who it is, registers a delegate, reads metrics or tries conditions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import root_name
from dialectic_mcp.rules.conditions.check import check
from dialectic_mcp.rules.conditions.lift import how_to_lift
from dialectic_mcp.rules.eisv.state import drivers
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.review import offers
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import agent_views, callers, evidence
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.replies import ConditionsReply, IdentityReply, MetricsReply, MoveView, timestamp
from dialectic_mcp.service.reviews import sessions
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import AGENT


def identity(
    work: Work, caller: Caller, name: str | None = None, session_id: str | None = None
) -> IdentityReply:
    """Tell the caller who it is and what waits for it. With `name`, first register it as a new delegate."""
    me = resolve(work, caller)
    token = None
    if name:
        if hold := work.hold_on(me.agent):
            raise agent_views.refuse_held(work, me.agent, hold, "a held agent registers no delegate.")
        delegate = callers.register_delegate(work, work.tx.get(AGENT, me.agent.root_id), root_name(name))
        token = callers.issue_token(work, delegate, "delegate")
        me = resolve(work, replace(caller, agent_token=token))

    hold = work.hold_on(me.agent)
    waiting = agent_views.waiting(work, me.agent)
    relayed = work.is_relayed(me.agent)
    if hold:
        then = agent_views.way_out(work, me.agent, hold)
    elif token:
        then = "Pass this agent_token in every call from now on; it is shown only once."
        then = f"{then} {agent_views.aside(waiting, shared=False)}"
    else:
        aside = agent_views.aside(waiting, shared=caller.shared and me.agent.id == me.agent.root_id)
        advisory = (
            "Call check_in after each step of your work. No hook watches you, so heed a pause yourself."
        )
        if relayed:
            advisory = (
                "Carry on: your calls to wrapped servers are observed. Call check_in after any other step."
            )
        then = aside or ("Carry on: a hook reports your steps." if me.presence.watched else advisory)
    review = work.review(session_id, me.agent) if session_id else sessions.current_review(work, me)
    return IdentityReply(
        agent=me.agent.name,
        proof=me.voice.proof,
        status=pauses.status(me.agent, hold),
        enforced=me.presence.watched or relayed,
        agent_token=token,
        waiting=waiting,
        operator_command=agent_views.hold_command(work, hold) if hold else None,
        next=then.strip(),
        **(_provenance(work, review) if review else {}),
    )


def get_metrics(work: Work, caller: Caller, name: str | None = None) -> MetricsReply:
    """Report the metrics, verdict and terms of the caller, or of the agent named."""
    me = resolve(work, caller)
    agent = work.agent(name) if name else me.agent
    fields = agent_views.state_fields(work, agent, own=agent is me.agent)
    if agent is not me.agent:
        ask = f" To end its pause, {agent_views.SHOW_COMMAND}." if "operator_command" in fields else ""
        fields["next"] = f"These are another agent's values; quote them if you review it.{ask}"
    return MetricsReply(
        **fields, agent=agent.name, drivers=drivers(agent.eisv), record=agent_views.record(agent)
    )


def check_conditions(
    work: Work, caller: Caller, texts: Sequence[str], name: str | None = None
) -> ConditionsReply:
    """Check conditions against an agent's live values, and say whether they would lift its pause."""
    me = resolve(work, caller)
    agent = work.agent(name) if name else me.agent
    live = evidence.own_live(work, agent) if agent is me.agent else work.live(agent)
    hold = work.hold_on(agent)
    conditions = check(texts, live)
    ok = not any(each.problem for each in conditions)
    reply = ConditionsReply(
        ok=ok,
        conditions=[agent_views.condition_view(each) for each in conditions],
        next="These pass: use them as proposed_conditions."
        if ok
        else "Reword each condition that has a problem, or take its suggestion, and check again.",
    )
    if hold:
        pause = agent.pause if agent.pause and agent.pause.automatic else None
        reply.lifts_pause = pause is not None and offers.lifts_pause(conditions, pause, live)
        if pause and not reply.lifts_pause:
            reply.suggested_conditions = offers.suggested_terms(pause, live)
            reply.next = (
                f"{how_to_lift(pause.to_rule_out, live, pause.breached)} suggested_conditions would do."
            )
    return reply


def _provenance(work: Work, review: Review) -> dict[str, Any]:
    """Report who made each move, and whether the author kept one proof and client since its pause."""
    author = work.author(review)
    still = review.pause and author.pause and author.pause.id == review.pause.id
    pause = author.pause if still else review.pause
    return {
        "session_id": review.id,
        "continuous": pauses.one_voice([*review.voices, *(pause.voices if pause else ())]),
        "moves": [
            MoveView(
                move=move.name, agent=move.agent, proof=move.proof or "configured", at=timestamp(each.at)
            )
            for each in review_queries.events_of(work.tx, review.id)
            if isinstance(move := each.event, of_reviews.MoveMade)
        ],
    }
