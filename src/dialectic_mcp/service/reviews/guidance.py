"""The `next` of a review's reply: what this reader can do now, in the server's words only."""

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.review import seats
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.subjects import DoubtSubject
from dialectic_mcp.rules.review.table import TALKING, Role, Stage
from dialectic_mcp.service.agents.agent_views import SHOW_COMMAND, way_out
from dialectic_mcp.service.reviews import work_guidance
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, review_queries

_REVIEWER = {
    "peer": "another agent",
    "delegate": "an agent of your family",
    "model": "the configured model",
    "evidence": "the built-in evidence reviewer",
    "operator": "the operator",
}
_ESCALATED = {
    "no_reviewer": "Nobody who may review this is at hand",
    "timeout": "A move did not come in time",
    "rounds": "The rounds are used up",
    "request": "A side asked for a person",
    "policy": "Only the operator can resume this matter",
}
_OWN_CRITIC = 'argue it with a critic of your own: request_dialectic_review(mode="internal", reasoning)'
_BY_SUBAGENT = "have a subagent call identity(name=...) and then submit_antithesis with its agent_token"
_ONLY_ASSENT = "The agreement of a bystander or of the model does not approve an action"
_UNOPPOSED = (
    "The new finding won: nothing that stands opposes it any more, as when the older one's author concedes. "
    "The review reads block and withdrawn only because it had nothing left to decide."
)


def next_step(work: Work, review: Review, reader: Agent | None) -> str:
    """Tell this reader what it can do next about the review. The operator reads with no `reader`."""
    role = review.role_of(reader.id if reader else None)
    if review.unopposed and role is not Role.AUTHOR:
        return _UNOPPOSED
    if review.of_work and (particular := work_guidance.next_step(work, review, reader)):
        return particular
    if role is Role.NEWCOMER:
        return _for_outsider(work, review, reader)
    if review.mode == "internal":
        return _internal(work, review)
    if not review.is_open:
        return _author_after(work, review) if role is Role.AUTHOR else _reviewer_after(review)
    if review.phase == "escalated":
        return _escalated(work, review, role)
    if review.stage is Stage.THESIS:
        return _before_thesis(work, review)
    if review.stage in TALKING and review.whose_move in (role.value, "either"):
        return _own_move(review, role)
    return _wait(work, review, role)


def _id(review: Review) -> str:
    return f'session_id="{review.id}"'


def _accepting(review: Review) -> str:
    return f'submit_synthesis({_id(review)}, agrees=true, terms_id="{review.terms_id}", reasoning=...)'


def _before_thesis(work: Work, review: Review) -> str:
    """Ask for the thesis, and say already if nobody is there to give a second opinion on it."""
    cause = "root_cause, " if review.pause else ""
    call = f"submit_thesis({_id(review)}, reasoning, {cause}proposed_conditions)"
    if isinstance(review.subject, DoubtSubject) and not (
        seats.stand_in(review) or work.has_peer_at_hand(review)
    ):
        return (
            f"{_ESCALATED['no_reviewer']}, so you can {_OWN_CRITIC}. "
            f"Or call {call}, for the operator or an agent that comes later."
        )
    lifting = review.pause is not None and review.pause.automatic
    terms = "suggested_conditions would lift the pause" if lifting else "Conditions are optional here"
    return f"Call {call}. {terms}."


def _own_move(review: Review, role: Role) -> str:
    why = "answering the concerns in your own words" if role is Role.AUTHOR else "saying why they suffice"
    accept = f"To resolve on these conditions, call {_accepting(review)}, {why}."
    if review.action and review.beyond_reviewer:
        accept += " The operator then has to confirm it."
    if review.syntheses >= 2 * review.limits.rounds:
        return f"{accept} The rounds are used up, so any other answer blocks."
    return f"{accept} Otherwise send other proposed_conditions or agrees=false, or call end_review."


def _wait(work: Work, review: Review, role: Role) -> str:
    wait = f"get_session({_id(review)}, wait_seconds=50)"
    if review.stage is Stage.SEAT_OPEN:
        left = max(0, round((review.deadline or work.now) - work.now))
        stand_in = seats.stand_in(review)
        then = _REVIEWER[stand_in.kind if stand_in else "operator"]
        return (
            f"The seat is open to other agents for {left} s, then goes to {then}. "
            f"Wait with {wait}; meanwhile you may read and gather evidence."
        )
    other = _REVIEWER[review.reviewer_kind or "peer"] if role is Role.AUTHOR else "the author"
    accept = f", who can accept with {_accepting(review)}" if review.stance and review.stance.agrees else ""
    return f"It is the move of {other}{accept}. Wait with {wait}; meanwhile you may read and gather evidence."


def _escalated(work: Work, review: Review, role: Role) -> str:
    """Tell a side that the operator decides, and the author what else it can try."""
    why = _ESCALATED[review.ended_by or "request"]
    if review.ended_by == "policy" and review.beyond_reviewer and not review.operator_only:
        why = _ONLY_ASSENT
    first = f"{why}, so {SHOW_COMMAND} (block in place of resume refuses)."
    if role is not Role.AUTHOR:
        return first
    if not review.claims:
        return f"{first} State your case for them with submit_thesis({_id(review)}, ...)."
    fresh = review.stage is Stage.NO_REVIEWER and review.past.reviewer is None and not review.answered
    if fresh and seats.evidence_could_act(review):
        return f"{first} Or withdraw with end_review, and file again on the stricter suggested_conditions."
    ways = [_OWN_CRITIC] if fresh and isinstance(review.subject, DoubtSubject) else []
    listed = work.seat_policy.reviewers
    anybody = listed is None or "*" in listed
    family = seats.is_open_to_family(review, work.seat_policy)
    if fresh and anybody and family and not work.hold_on(work.author(review)):
        ways.append(_BY_SUBAGENT)
    if ways:
        return f"{first} Or {', or '.join(ways)}."
    wait = f"{first} Do not go ahead until get_session({_id(review)}, wait_seconds=50) shows resume."
    if (review.action or review.pause) and work.live(work.author(review)).watched:
        return f"{wait} But if the hook's denial told you to try the call again, do that: the user is then asked."
    return wait


def _author_after(work: Work, review: Review) -> str:
    """Tell the author what a resolved review allows, and what its terms still ask."""
    author = work.author(review)
    if hold := work.hold_on(author):
        return way_out(work, author, hold)
    if review.outcome != "resume":
        return f"The review ended in a block: {review.subject.block_means}. Choose another course."
    if review.action is not None and any(
        a.review_id == review.id and a.until > work.now for a in author.approvals
    ):
        first = (
            f"You may run exactly this action, once, within {review.limits.move_timeout:g} s of the approval, "
            "if it would lose no more than the approver was shown."
        )
    elif review.action is not None:
        first = "The approval is used or has run out, so the action needs a new review."
    else:
        first = "Resume your work."
    pending = [each for each in review.agreed if each.state == "pending"]
    watched = agent_queries.presence_of(work.tx, author.id).watched
    if any(each.condition.kind == "attested" and each.evidence is None for each in pending):
        call = "Call" if watched else "Keep checking in, and call"
        return f"{first} {call} attest(condition_id, note) as you complete each attested condition."
    if any(each.unjudged for each in pending):
        return f"{first} The operator judges your evidence, so {SHOW_COMMAND}."
    if not pending:
        return first
    if watched:
        return f"{first} The hook follows the conditions up as you work."
    return f"{first} Check in after each step, so that the conditions are followed up."


def _reviewer_after(review: Review) -> str:
    if waiting := review.unjudged_evidence:
        return f'Check the evidence, then call attest(condition_id="{waiting[0].id}", note=..., met=true or false).'
    return "The review has ended, and needs nothing more from you now."


def _for_outsider(work: Work, review: Review, reader: Agent | None) -> str:
    if reader and work.may_take(review, reader):
        take = (
            f"To review it, call submit_antithesis({_id(review)}, reasoning, concerns), "
            "with no concerns if you have no objection."
        )
        if review.action and work.is_bystander(reader):
            take += " You may object or block, but your agreement goes to the operator."
        return f"{take} Otherwise {SHOW_COMMAND}." if review.phase == "escalated" else take
    if review.phase == "escalated":
        return f"This review waits for the operator: {SHOW_COMMAND}."
    return "You are no side in this review, so it needs nothing from you."


def _internal(work: Work, review: Review) -> str:
    if review.stage is Stage.INNER_THESIS:
        return f"State your position with submit_thesis({_id(review)}, reasoning), and root_cause if a failure has one."
    if review.stage is Stage.CRITIC_DUE:
        return (
            "Go through every claim in brief, and put the strongest objections that a capable opponent would raise. "
            f"Call submit_antithesis({_id(review)}, reasoning, concerns, contradicts), one claim id a concern."
        )
    if review.stage is Stage.ANSWER_DUE:
        ids = ", ".join(f'"{concern.id}"' for concern in review.open_concerns)
        return (
            f"If you can answer every concern, call submit_synthesis({_id(review)}, agrees=true, addresses=[{ids}], "
            'reasoning=...). Otherwise send agrees=false with a revised thesis, or end_review(end="block", addresses).'
        )
    still = ", ".join(concern.id for concern in review.open_concerns) or "none"
    result = {
        "synthesis": "The contradictions are resolved.",
        "refutation": f"The thesis was defeated by {', '.join(review.defeated_by) or 'your own reasoning'}.",
    }.get(review.ended_by or "", f"It ended without a synthesis; still open: {still}.")
    if review.ended_by == "refutation" and (withdraw := _to_withdraw(work, review)):
        return f"{result} {withdraw}"
    return f"{result} An internal review lifts no pause and approves nothing: request_dialectic_review does."


def _to_withdraw(work: Work, refuted: Review) -> str | None:
    """Tell an author that has refuted itself of its external reviews, which somebody could still approve."""
    mine = [
        each
        for each in review_queries.open_with(work.tx, refuted.author_id)
        if each.author_id == refuted.author_id
    ]
    calls = [
        f'end_review({_id(each)}, end="withdraw")' for each in mine if each.mode == "external" and each.claims
    ]
    if not calls:
        return None
    return (
        "You also have an external review open, which could still be approved. "
        f"If it rests on this thesis, withdraw it: {' or '.join(calls[-3:])}."
    )
