"""Approval in the host's own prompt, for a review that waits for the operator.

The hook has the host ask its user, and remembers the call. No host reports the answer. The call runs only
after a yes, so its running is the yes, and nothing else is.
"""

from dialectic_mcp.rules.agents import approvals, probation
from dialectic_mcp.rules.agents.model import Agent, Hold, Prompt
from dialectic_mcp.rules.conditions import prohibitions
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.events import of_agents
from dialectic_mcp.rules.observation.model import Answer, Done, Intent, Reach
from dialectic_mcp.rules.review import matters, prompt_text
from dialectic_mcp.rules.review.model import OPERATOR, Review
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries
from dialectic_mcp.store.kinds import REVIEW

APPROVED = "Approved in the host's own prompt."
_TRY_AGAIN = (
    "If a reply says that the review waits for the operator, make this same call once more in place of waiting: "
    "the user is then asked in their own prompt."
)


def with_way_to_prompt(denial: str, call: Intent) -> str:
    """Tell an agent whose user is there how to have them asked. It would not try a denied call again."""
    return f"{denial}\n{_TRY_AGAIN}" if call.can_ask else denial


def about_action(work: Work, agent: Agent, call: Intent) -> Answer | None:
    """Ask about a call whose own review, of this very folder, waits for the operator."""
    for action in prohibitions.actions_of(call.reach) if call.can_ask else ():
        review = review_queries.open_on(work.tx, agent.id, f"action:{approvals.action_key(action)}")
        if (
            review
            and _may_ask(review)
            and isinstance(review.subject, ActionSubject)
            and review.subject.folder_key in (None, approvals.folder_key(call.reach.folder))
        ):
            return _ask(work, agent, review, call, prompt_text.of_action(review, call.excerpt))
    return None


def about_pause(work: Work, agent: Agent, hold: Hold, call: Intent) -> Answer | None:
    """Ask about a call that only a pause would deny, if that pause's review waits for the operator."""
    if not call.can_ask:
        return None
    review = review_queries.open_on(work.tx, hold.agent.id, matters.pause_matter(hold.pause))
    if review is None or not _may_ask(review):
        return None
    cause = evidence.cause_of(work, hold.agent.id, hold.pause)
    return _ask(work, agent, review, call, prompt_text.of_pause(review, cause))


def after_run(work: Work, agent: Agent, done: Done) -> None:
    """Resume the review that the user was asked about, if this is that call and nothing has changed since."""
    prompt = approvals.take_prompt(agent, done.ran)
    if prompt is None:
        return
    work.tx.log(agent, of_agents.PromptClosed(), work.now)
    review = work.tx.find(REVIEW, prompt.review_id)
    same_call = prompt.action == _what(done.reach) or not (done.reach.command or done.reach.path)
    if not (review and same_call and _may_ask(review) and review.terms_id == prompt.terms_id):
        return
    deciding.settle(work, review, "resume", APPROVED, None)
    if review.action is not None:
        approvals.spend(agent, agent.approvals[-1], excuses=bool(probation.forbidding(agent, done.reach)))
        work.tx.log(agent, of_agents.ApprovalUsed(session_id=review.id), work.now)


def _may_ask(review: Review) -> bool:
    """Say whether the review waits for the operator. What they paused or blocked is never put to a prompt."""
    blocked_from_the_seat = review.past.reviewer == OPERATOR
    return review.phase == "escalated" and not (review.operator_only or blocked_from_the_seat)


def _ask(work: Work, agent: Agent, review: Review, call: Intent, question: str) -> Answer:
    work.tx.lock(agent)
    approvals.note_prompt(agent, Prompt(call.key, _what(call.reach), review.id, review.terms_id))
    work.tx.log(agent, of_agents.UserPrompted(session_id=review.id), work.now)
    return Answer(question=question)


def _what(reach: Reach) -> str:
    return digest(f"{reach.command}\0{reach.path}")
