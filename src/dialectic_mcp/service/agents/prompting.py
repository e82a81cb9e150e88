"""Approval in the host's own prompt: at once for what the gate holds, or for a review that waits for the operator.

The hook has the host ask its user, and remembers the call. No host reports the answer. The call runs only
after a yes, so its running is the yes, and nothing else is.
"""

import shlex
from dataclasses import replace

from dialectic_mcp.rules.agents import approvals, probation
from dialectic_mcp.rules.agents.model import Agent, Prompt
from dialectic_mcp.rules.decision import Decision
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.actions import Action, Edit, Sealed, Shell
from dialectic_mcp.rules.observation.model import Answer, Done, Intent
from dialectic_mcp.rules.review import matters, prompt_text
from dialectic_mcp.rules.review.model import OPERATOR, Review
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.rules.shell.commands import commands
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import actions, losses, opening
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW

_MOST_PARTS = 20
APPROVED = "Approved in the host's own prompt."
# For an agent whose user is there. It would not try a denied call again.
WAY_TO_PROMPT = (
    "If a reply says that the review waits for the operator, make this same call once more in place of waiting: "
    "the user is then asked in their own prompt."
)


def review_of_action(work: Work, agent: Agent, call: Intent) -> str | None:
    """Find the call's own review, of this very folder, if the user may be asked about it."""
    found = (
        each for each in _open_reviews(work, agent, call) if _may_ask(each) and _is_of_folder(each, call)
    )
    return next((each.id for each in found), None)


def review_of_pause(work: Work, agent: Agent) -> str | None:
    """Find the review of the pause that holds the agent, if the user may be asked about it."""
    hold = work.hold_on(agent)
    if hold is None:
        return None
    review = review_queries.open_on(work.tx, hold.agent.id, matters.pause_matter(hold.pause))
    return review.id if review and _may_ask(review) else None


def ask(work: Work, agent: Agent, call: Intent, decision: Decision) -> Answer:
    """Have the host ask its user, and remember which review a yes would settle."""
    assert decision.review_id
    review = work.tx.get(REVIEW, decision.review_id)
    if hold := work.hold_on(agent):
        question = prompt_text.of_pause(review, evidence.cause_of(work, hold.agent.id, hold.pause))
    else:
        question = prompt_text.of_action(review, call.excerpt)
        marks = call.stakes.marks if call.stakes else ()
        losses.note_weighing(work, review, marks, call.excerpt)
        losses.note_shown(work, review)
    work.tx.lock(agent)
    approvals.note_prompt(agent, Prompt(call.key, _what(call.action), review.id, review.terms_id))
    work.tx.log(agent, of_agents.UserPrompted(session_id=review.id), work.now)
    return Answer(question=question)


def may_ask_at_once(work: Work, agent: Agent, call: Intent) -> bool:
    """Say whether the operator has not blocked this call, and a yes could settle any review that it has."""
    text = actions.as_reviewed(call.action, call.excerpt)
    # A blocked command is not offered as part of a longer line either, nor for another agent of the conversation.
    parts = commands(text)[:_MOST_PARTS] if call.excerpt.command else []
    texts = {text, *(shlex.join(each.words) for each in parts if each.words)}
    family = {
        agent.id,
        *(each.id for each in evidence.with_subagents(work, work.tx.get(AGENT, agent.root_id))),
    }
    if any(actions.operators_block(work, author, each) for author in family for each in texts):
        return False
    return all(
        _is_of_folder(each, call) and not each.operator_only and each.reviewer_kind != "operator"
        for each in _open_reviews(work, agent, call)
    )


def ask_at_once(work: Work, agent: Agent, call: Intent) -> Answer:
    """Have the host ask its user about a held call. No review opens yet, so a no leaves nothing waiting."""
    key = f"asked {call.attempt}"
    work.tx.lock(agent)
    if not agent_queries.event_of_request(work.tx, agent.id, key):
        losses.note_denial(work, agent, approvals.denial(call, key), call.excerpt)
        approvals.note_prompt(agent, Prompt(call.key, _what(call.action), None, None))
        work.tx.log(agent, of_agents.UserPrompted(), work.now, key)
        evidence.keep(work, agent, key, "denied", replace(call.excerpt, summary="Put to the user"))
    return Answer(question=prompt_text.of_held_call(call))


def after_run(work: Work, agent: Agent, done: Done) -> None:
    """Resume the review that the user was asked about, if this is that call and nothing has changed since."""
    prompt = approvals.take_prompt(agent, done.ran)
    if prompt is None:
        return
    work.tx.log(agent, of_agents.PromptClosed(), work.now)
    if prompt.review_id is None:
        _record_yes(work, agent, done)
        return
    review = work.tx.find(REVIEW, prompt.review_id)
    same_call = prompt.action == _what(done.performed) or not isinstance(done.performed, Shell | Edit)
    if not (review and same_call and _may_ask(review) and review.terms_id == prompt.terms_id):
        return
    deciding.settle(work, review, "resume", APPROVED, None)
    if review.action is not None:
        _spend(work, agent, review, done)


def _record_yes(work: Work, agent: Agent, done: Done) -> None:
    """Record a call that ran after the user was asked at once, as a review that the operator resolved."""
    text = done.performed.text
    # It may not be the call that was shown, or the operator may have blocked it since.
    was_shown = approvals.denial_of(agent, approvals.action_key(text)) is not None
    if not was_shown or actions.operators_block(
        work, agent.id, actions.as_reviewed(done.performed, done.excerpt)
    ):
        return
    review = opening.review_for(work, agent, opening.ReviewRequest(action=text))
    losses.note_shown(work, review)
    deciding.settle(work, review, "resume", APPROVED, ())
    _spend(work, agent, review, done)


def _spend(work: Work, agent: Agent, review: Review, done: Done) -> None:
    """Use up the approval that a yes has just brought, since its call has run."""
    for approval in [each for each in agent.approvals if each.review_id == review.id]:
        approvals.spend(agent, approval, excuses=bool(probation.forbidding(agent, done.performed)))
        work.tx.log(agent, of_agents.ApprovalUsed(session_id=review.id), work.now)


def _open_reviews(work: Work, agent: Agent, call: Intent) -> list[Review]:
    keys = (f"action:{key}" for key in approvals.keys_of(call.action))
    return [review for each in keys if (review := review_queries.open_on(work.tx, agent.id, each))]


def _is_of_folder(review: Review, call: Intent) -> bool:
    folders = (None, approvals.folder_key(call.action.folder))
    return isinstance(review.subject, ActionSubject) and review.subject.folder_key in folders


def _may_ask(review: Review) -> bool:
    """Say whether the review waits for the operator. What they paused or blocked is never put to a prompt."""
    blocked_from_the_seat = review.past.reviewer == OPERATOR
    return review.phase == "escalated" and not (review.operator_only or blocked_from_the_seat)


def _what(action: Action | Sealed) -> str:
    """Hash what an action runs or edits."""
    line = action.line if isinstance(action, Shell) else ""
    path = action.path if isinstance(action, Edit) else ""
    return digest(f"{line}\0{path}")
