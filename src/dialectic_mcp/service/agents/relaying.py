"""An agent whose calls come through `dialectic wrap`: a client with no hooks, whose chats cannot be told apart.

Its calls are decided and recorded like any hook's. What differs follows from the missing terminal and the shared
name: a hold opens its own review, and any of the client's chats speaks for it there. Also, a loop does not pause it
(`rules/agents/loops.py`), and a chat's prohibitions on calls become its own (`service/reviews/outcomes.py`).
"""

import json
from dataclasses import replace

from dialectic_mcp.rules.agents import approvals, wording
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.decision import Decision
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.gate.tools import spelling
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Answer, Intent
from dialectic_mcp.rules.review import flow
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.table import Act, Role, Stage
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.agents.callers import Me
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.reviews import actions, opening
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries
from dialectic_mcp.store.kinds import AGENT


@immutable
class Held(Answer):
    """A denial that the user can lift, with the path of its page in the console."""

    page: str = "/"


def is_seen_by_hook(work: Work, caller: Caller) -> bool:
    """Say whether the host's own hook has this relayed call too, so that it must not count twice."""
    known = agent_queries.by_name(work.tx, caller.name) if caller.hook_may_see else None
    return known is not None and known[1].watched


def held(work: Work, me: Me, call: Intent, decision: Decision, denied: Answer) -> Answer:
    """Put a denied call before the user, and tell the chat how to wait for them and try again."""
    agent = me.agent
    if hold := work.hold_on(agent):
        note = f" operator_note: {json.dumps(hold.pause.note, ensure_ascii=False)}" if hold.pause.note else ""
        why = (
            "The call was not made, since Dialectic has paused your work. "
            f"{agent_views.hold_reason(work, agent, hold, quoting=True)}{note} "
            f"You can still call tools that only read. {agent_views.way_out(work, agent, hold)}\n"
            f"operator_command: {agent_views.hold_command(work, hold)}"
        )
        # The operator knows of their own pause.
        return Held(why) if hold.pause.automatic else Answer(why)
    if decision.term:
        why = f'It goes against the term "{decision.term.reading}".'
    elif decision.ground == "standing_term" and call.standing_term:
        why = call.standing_term.why
    elif decision.ground == "gate" and call.stakes:
        # The safe way here is the user's approval.
        why = wording.at_stake(replace(call.stakes, safe_way=""))
    else:
        return denied
    review = _review_of(work, me, call)
    if review is None:
        return denied
    return Held(f"The call was not made. {why} {_how_to_wait(work, review)}", page=f"/reviews/{review.id}")


def asker_of(work: Work, me: Me, action: str | None) -> Me:
    """Return for whom a chat asks about an action: for its client, if that is a call which a relay would judge."""
    return _as_client(work, me) if action and spelling.call_in(action) else me


def speaker_in(work: Work, me: Me, review: Review | None) -> Me:
    """Return whom a chat speaks for in a review: its client, if that is about a call that a relay held.

    With no review named, that is so if the client has such a review open and the chat has no matter of its own.
    """
    agent = me.agent
    if agent.id == agent.root_id:
        return me
    if review:
        meant = [review]
    elif work.hold_on(agent) or review_queries.open_with(work.tx, agent.id):
        return me
    else:
        meant = review_queries.open_with(work.tx, agent.root_id)
    is_clients = any(each.author_id == agent.root_id and each.action for each in meant)
    return _as_client(work, me) if is_clients else me


def _as_client(work: Work, me: Me) -> Me:
    """Return the chat's client in its place, if a relay has judged that client's calls."""
    seen = agent_queries.presence_of(work.tx, me.agent.root_id)
    if me.agent.id == me.agent.root_id or me.presence.watched or seen.relayed_at is None:
        return me
    return Me(work.tx.get(AGENT, me.agent.root_id), me.voice, seen, seen.known_by)


def _review_of(work: Work, me: Me, call: Intent) -> Review | None:
    """Find or open the call's review, and hand it to the operator unless a chat is arguing it.

    None is opened for a call that the operator has blocked.
    """
    agent = me.agent
    work.tx.lock(agent)
    is_open = review_queries.open_on(work.tx, agent.id, f"action:{approvals.keys_of(call.action)[0]}")
    if not is_open and actions.operators_block(
        work, agent.id, actions.as_reviewed(call.action, call.excerpt)
    ):
        return None
    review = opening.review_for(work, agent, opening.ReviewRequest(action=call.action.text), me.voice)
    if review.stage is Stage.THESIS:
        work.lock(review)
        flow.finish(review, Role.SERVER, Act.ESCALATE, work.now, "escalate", "policy")
        note = "The call was held on its way to its server, and waits for the user."
        work.tx.log(review, of_reviews.SeatPassed(note=note, passed_to="operator"), work.now)
    return review


def _how_to_wait(work: Work, review: Review) -> str:
    where = "by running operator_command"
    if work.settings.console.open:
        where = f"in the Dialectic tab of their browser, or else {where}"
    return (
        f"Tell the user that review {review.id} waits for their approval, which they give {where}. "
        f'Then wait with get_session(session_id="{review.id}", wait_seconds=50), or end your turn. '
        "Once it is approved, make exactly this call again: it will run once. Do not do it another way.\n"
        f"operator_command: {commands.decide(work.settings, review)}"
    )
