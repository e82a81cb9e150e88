"""The reviews that `[review] before` requires: of what is pushed, and of a plan before the user sees it."""

from typing import NamedTuple

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.observation import outgoing
from dialectic_mcp.rules.observation.outgoing import Outgoing, Reviewed, mark
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.limits import LONGEST_DOCUMENT
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import ConcernAnswer, Synthesis, Thesis
from dialectic_mcp.rules.review.subjects import ChangesSubject, DocumentSubject
from dialectic_mcp.service import deadlines
from dialectic_mcp.service.reviews import frozen_work, moves, opening, work_guidance
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import call_queries, review_queries

# How many of everybody's latest reviews of changes may cover a push, beside the agent's own.
REMEMBERED = 200
# A server takes up the model's move within a second. After this many, none is running.
UNCLAIMED_SECONDS = 15.0
_NAMED_FILES = 5


def reviewed(work: Work, agent: Agent) -> Reviewed:
    """Collect the steps from mark to mark that reviewers who count have approved.

    Marks are of content, so it does not matter whose review it was, or in which checkout.
    """
    steps = set()
    mine = frozen_work.latest(work, agent.id, "changes:")
    for review in [*mine, *review_queries.latest_of_changes(work.tx, REMEMBERED)]:
        if not (review.counts and isinstance(review.subject, ChangesSubject)):
            continue
        for each in review.subject.files:
            before = mark(each.renamed_from or each.path, each.base_digest, each.base_mode)
            if each.renamed_from:
                steps.add((before, mark(each.renamed_from, None, None)))
                before = mark(each.path, None, None)
            steps.add((before, mark(each.path, each.digest, each.mode)))
    return steps


def of_held_push(work: Work, agent: Agent, pushed: tuple[Outgoing, ...]) -> str:
    """Tell an agent why its push is held, and which call to make."""
    approved = reviewed(work, agent)
    held = outgoing.first_unreviewed(pushed, approved)
    assert held
    start = "Dialectic: changes need a review before they are pushed"
    if held.unknown:
        return f"{start}, and it is not known what this would send: {held.unknown}"
    files = outgoing.uncovered(held, approved)
    names = ", ".join(each.path for each in files[:_NAMED_FILES])
    more = f" and {len(files) - _NAMED_FILES} more" if files[_NAMED_FILES:] else ""
    lines = [f"{start}, and none covers {names}{more}. Nothing of this line has run."]
    if held.folder:
        lines.append(f"A review reads the folder that you are in, so first cd to {held.folder}.")
    if held.source:
        lines.append(f"A review reads the working tree, so first check out {held.source}.")
    if edited := [each.path for each in files if each.edited_since]:
        lines.append(
            f"A review reads the working tree, so first commit or stash your edits, as in {edited[0]}."
        )
    lines.append(
        f'Call request_dialectic_review(changes="{held.base}", reasoning=what the work is meant to do), and follow '
        "its next. Once it resumes, push again. Do not push another way."
    )
    return "\n".join(lines)


class PlanState(NamedTuple):
    """Either what keeps a plan with its author, or what its user is told as it goes to them."""

    feedback: str | None = None
    notice: str | None = None


def on_leaving_plan_mode(work: Work, caller: Caller, agent: Agent, text: str) -> PlanState:
    """Open the review of a plan, or answer it with the revised one, and say where that leaves the plan.

    Only a model at work or an open defect keeps a plan back. However else its review stops, the plan goes to the
    user before another is opened, so a failing model cannot keep an agent in a loop.
    """
    if not work.settings.reviewer.configured:
        return _unreviewed("no model is set up. `dialectic reviewer` chooses one")
    if not text.strip() or len(text) > LONGEST_DOCUMENT:
        return _unreviewed("its text could not be read, or is too long")
    plan = frozen.of_document(text)
    plans = (each for each in frozen_work.latest(work, agent.id, "document:") if work_guidance.is_plan(each))
    review = next(plans, None)
    if review:
        deadlines.settle_review(work, review)
    if review is None or (_is_revised(review, plan) and _is_done_with(work, review)):
        request = opening.ReviewRequest(issue=work_guidance.PLAN, work=plan)
        thesis = Thesis("I mean to carry out this plan for the user's request.")
        review = work.review(moves.request_review(work, caller, request, thesis).session_id)
    elif _has_defects(review) and _is_revised(review, plan):
        answers = tuple(ConcernAnswer(each.id, "fixed") for each in review.open_concerns)
        moves.make_move(
            work, caller, Synthesis("I revised the plan.", False, answers=answers, work=plan), review.id
        )

    if _has_defects(review):
        return PlanState(feedback=_defects(review))
    if _is_being_read(work, review):
        again = "Then, or if you do not have that tool, leave plan mode again."
        return PlanState(
            feedback=f"Dialectic: the plan is reviewed first. {work_guidance.at_work(review)} {again}"
        )
    call_queries.note(work.tx, _shown_key(review), agent.id, work.now)
    return PlanState(notice=_notice(review))


def _is_revised(review: Review, plan: Frozen) -> bool:
    return isinstance(review.subject, DocumentSubject) and review.subject.version != plan.version


def _is_done_with(work: Work, review: Review) -> bool:
    """Say whether a new text is a new plan: the review has resumed, or its plan has been before the user."""
    return review.outcome == "resume" or call_queries.noted_at(work.tx, _shown_key(review)) is not None


def _has_defects(review: Review) -> bool:
    return review.whose_move in ("author", "either") and bool(review.open_concerns)


def _is_being_read(work: Work, review: Review) -> bool:
    if review.reviewer_kind != "model" or review.whose_move != "reviewer":
        return False
    just_due = work.now - review.since < UNCLAIMED_SECONDS
    return just_due or review.id not in review_queries.unclaimed(work.tx, work.now)


def _defects(review: Review) -> str:
    lines = [f"Dialectic: the review of the plan found defects. {work_guidance.AS_DATA}"]
    for each in review.open_concerns:
        where = f' at "{clipped(each.defect.quote, 200)}"' if each.defect else ""
        lines.append(" ".join(f"- {each.id}{where}: {each.text}".split()))
    return "\n".join([*lines, work_guidance.REVISE_PLAN])


def _notice(review: Review) -> str | None:
    if review.outcome == "resume":
        return None
    if not review.answered:
        return _unreviewed(f"the model gave no answer. See `dialectic show {review.id}`").notice
    left = "".join(f"\n- {clipped(each.text, 300)}" for each in review.open_concerns)
    return f"Dialectic: this plan's review ended without approval. See `dialectic show {review.id}`.{left}"


def _unreviewed(why: str) -> PlanState:
    return PlanState(notice=f"Dialectic: this plan was not reviewed, since {why}.")


def _shown_key(review: Review) -> str:
    return f"{review.id}/plan"
