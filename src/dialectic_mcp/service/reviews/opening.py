"""Opening a review, or finding the one that is already open on the same matter."""

from dataclasses import dataclass, replace

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent, Voice
from dialectic_mcp.rules.detectors.policy import contest, contestable
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.masking import mask_command
from dialectic_mcp.rules.review import critic, matters
from dialectic_mcp.rules.review.model import Limits, Mode, Review, Seat, Trigger
from dialectic_mcp.rules.review.table import Stage
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.findings import disputes
from dialectic_mcp.service.reviews import actions
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import review_queries, step_queries


@dataclass(frozen=True)
class Request:
    """What an author asks to have reviewed, and how."""

    issue: str | None = None
    action: str | None = None
    finding_id: str | None = None
    mode: Mode = "external"
    rounds: int | None = None
    temperature: float | None = None


def review_for(work: Work, author: Agent, request: Request, voice: Voice | None = None) -> Review:
    """Find or open the author's review of the matter that the request is about. The author must be locked."""
    trigger, matter = _grounds(work, author, request)
    if found := review_queries.open_on(work.tx, author.id, matter):
        return found
    rules, model = work.settings.review, work.settings.reviewer
    limits = Limits(
        rounds=request.rounds or rules.rounds,
        peer_wait=rules.peer_wait,
        move_timeout=rules.move_timeout,
        evidence_timeout=rules.evidence_timeout,
        refuse_praise=rules.refuse_praise,
        model=model.name,
        # Time for an answer and its repair, and then for a second process to try both again.
        model_wait=4 * model.timeout + 30,
    )
    review = Review(
        id=new_id(),
        author_id=author.id,
        author=author.name,
        family=author.root_id,
        matter=matter,
        limits=limits,
        opened_at=work.now,
        stage=Stage.THESIS,
        since=work.now,
        deadline=work.now + limits.move_timeout,
        mode=request.mode,
        trigger=trigger,
        issue=request.issue,
        metrics_then=metrics(author.eisv),
        voices=[voice] if voice else [],
    )
    request = replace(request, action=request.action and mask_command(request.action))
    _fill_in(work, review, author, request)
    speaker = vars(voice) if voice else {}
    event = of_reviews.Requested(
        agent=author.name, issue_description=request.issue, action=request.action, **speaker
    )
    work.tx.log(review, event, work.now)
    return review


def _grounds(work: Work, author: Agent, request: Request) -> tuple[Trigger | None, str]:
    """Return the trigger and the matter of a request. The first rule that matches decides."""
    if request.mode == "internal":
        return None, matters.issue_matter("internal", request.issue or request.action)
    if request.action:
        return "high_stakes", f"action:{approvals.action_key(request.action)}"
    if request.finding_id:
        return "contradiction", disputes.matter(work, author, request.finding_id)
    if hold := work.hold_on(author):
        if hold.agent is not author:
            raise agent_views.refuse_held(work, author, hold, "the pause that holds you is another's.")
        return "verdict", matters.pause_matter(hold.pause)
    # An open contest of the latest reject is what a repeated request means.
    numbers = [contestable(author.eisv) or 0] + [
        review.reject.number
        for review in review_queries.open_with(work.tx, author.id)
        if review.reject and review.author_id == author.id and request.issue in (None, review.issue)
    ]
    if max(numbers):
        return "verdict", f"reject:{max(numbers)}"
    return "peer", matters.issue_matter("issue", request.issue)


def _fill_in(work: Work, review: Review, author: Agent, request: Request) -> None:
    """Give a new review what its trigger needs, and what earlier blocks of its matter hand on."""
    if review.mode == "internal":
        review.stage, review.seat = Stage.INNER_THESIS, Seat("self", author.name)
        review.temperature = (
            critic.DEFAULT_TEMPERATURE if request.temperature is None else request.temperature
        )
        return
    if review.trigger == "contradiction":
        matters.inherit(review, disputes.begin(work, review), work.now)
        return
    if review.trigger == "high_stakes":
        actions.describe(work, review, author, request.action or "")
        matters.inherit(review, actions.last_resolved(work, review), work.now)
        return
    if review.trigger == "verdict" and author.pause:
        review.pause = author.pause
        if author.pause.automatic:
            review.doing = step_queries.summary_at(work.tx, author.id, author.pause.at)
    elif review.trigger == "verdict":
        author.eisv, review.reject = contest(author.eisv, int(review.matter.removeprefix("reject:")))
        work.tx.log(author, of_agents.Contested(session_id=review.id), work.now)
    matters.inherit(review, review_queries.last_resolved_on(work.tx, author.id, review.matter), work.now)
