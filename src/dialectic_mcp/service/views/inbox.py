"""What needs a person: each thing with why, its command, and what that command would do."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, Literal

from pydantic import Field

from dialectic_mcp.rules.agents import pauses
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.decision import LISTED
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.review import flow, matters
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import commands
from dialectic_mcp.service.replies import ConcernView, ConditionView, StepView, timestamp
from dialectic_mcp.service.reviews import losses, review_views, weighing
from dialectic_mcp.service.views import agents, conversations, work_under_review
from dialectic_mcp.service.views.matters import Matter, stakes_of
from dialectic_mcp.service.views.wording import Fact, Tone
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_list_queries, agent_queries, review_list_queries, review_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW

STEPS_SHOWN = 3
CONCERNS_SHOWN = 3
MOST_COUNTED = 100
# What the author of a review wants, by the kind of its subject.
_HEADLINES = {
    "action": "asks to run an action",
    "finding": "disputes a finding",
    "pause": "is paused",
    "reject": "contests a rejection",
    "doubt": "asks for a second opinion",
    "changes": "asks for a review of its changes",
    "document": "asks for a review of a document",
}
_ESCALATED = {
    "no_reviewer": "Nobody who may review this is at hand.",
    "timeout": "A move did not come in time.",
    "request": "A side asked for a person.",
    "rounds": "The rounds are used up, and concerns are still open.",
    "policy": "Only you can resume this matter.",
}
# The tag of each kind of item, with its rank and its tone. What no copy could bring back is first. Then come those
# who cannot go on, and last what may settle itself.
_TAGS: dict[str, tuple[int, Tone]] = {
    "no undo": (0, "bad"),
    "high stakes": (1, "warning"),
    "loses work": (2, "warning"),
    "paused": (3, "reviewer"),
    "changes": (3, "author"),
    "document": (3, "author"),
    "dispute": (3, "author"),
    "opinion": (3, "author"),
    "evidence": (4, "author"),
    "idle": (5, "plain"),
    "under way": (5, "plain"),
}
_TAG_OF_SUBJECT = {"pause": "paused", "changes": "changes", "document": "document", "finding": "dispute"}


class InboxItem(Matter, agents.Whereabouts):
    """One thing that needs a person."""

    need: Literal["decide", "review", "attest", "resume", "idle_terms", "wait"]
    # What follows the agent's name in a title, and why that takes a person. Both are the server's own words.
    headline: str
    why: str
    since: str
    session_id: str | None = None
    trigger: str | None = None
    phase: str | None = None
    outcome: str | None = None
    ended_by: str | None = None
    finding_id: str | None = None
    # The reasoning of the author's latest thesis.
    thesis: str | None = None
    their_reasoning: str | None = None
    concerns: list[ConcernView] | None = None
    conditions: list[ConditionView] | None = None
    # The last few steps that led here.
    steps: list[StepView] | None = None
    # What `operator_command` does if it is run as it stands.
    effect: str
    operator_command: str
    # For changes: their files.
    files: list[str] | None = None
    # One of `_TAGS`, and what the item is about in a line.
    tag: str = Field(default="", exclude=True)
    about: str = Field(default="", exclude=True)

    @property
    def tone(self) -> Tone:
        """How its title should look."""
        return _TAGS[self.tag][1]

    @property
    def arguments(self) -> list[Fact]:
        """The thesis, the first concerns that are open, and the last thing that a side said."""
        concerns = self.concerns or []
        facts = [Fact("Thesis", self.thesis)] if self.thesis else []
        if self.files:
            facts.append(Fact("Files", "\n".join(self.files), kind="list"))
        for each in concerns[:CONCERNS_SHOWN]:
            place = work_under_review.place_of(each.path, each.line)
            facts.append(
                Fact("Defect" if each.severity else "Concern", each.text, place, each.severity or "")
            )
            if each.answer:
                facts.append(Fact("", each.note or "", f"the author's answer: {each.answer}"))
        if left_out := len(concerns[CONCERNS_SHOWN:]):
            facts.append(Fact("", f"and {left_out} more, in review {self.session_id}"))
        if self.their_reasoning:
            facts.append(Fact("Last word", self.their_reasoning))
        return facts


def items(work: Work, limit: int, project: str | None = None) -> list[InboxItem]:
    """List up to `limit` things that need the operator: by their rank, and then the longest wait first."""
    reviews = list(review_list_queries.for_operator(work.tx, max(limit, MOST_COUNTED)))
    if project:
        labels = conversations.labels(work, (each.author for each in reviews))
        reviews = [each for each in reviews if labels[each.author].project == project]
    reviews.sort(key=lambda each: (_TAGS[_tag(work, each)][0], each.since))
    sources = (
        chain.from_iterable(of_review(work, each) for each in reviews),
        of_pauses(work),
        of_idle_agents(work),
    )
    found = []
    for source in sources:
        found += list(islice((item for item in source if project in (None, item.project)), limit))
    found.sort(key=lambda item: (_TAGS[item.tag][0], item.since))
    return found[:limit]


def as_of_now(service: Service, limit: int) -> tuple[list[InboxItem], bool]:
    """List the items for the operator to read and decide by, and say whether there are more than `limit`."""
    weighing.look_again(service)
    return service.read(_shown, limit)


def _shown(work: Work, limit: int) -> tuple[list[InboxItem], bool]:
    found = items(work, limit + 1)
    for item in found[:limit]:
        if item.action and item.session_id:
            losses.note_shown(work, work.tx.get(REVIEW, item.session_id))
    return found[:limit], len(found) > limit


def count(work: Work) -> int:
    """Count what `items` would list, up to `MOST_COUNTED`, without gathering what it says of each."""
    return len(_waiting_agents(work))


def projects(work: Work) -> Counter[str]:
    """Count the same things by their project."""
    names = _waiting_agents(work)
    labels = conversations.labels(work, names)
    return Counter(project for name in names if (project := labels[name].project))


def _waiting_agents(work: Work) -> list[str]:
    """Name the agent of each thing that waits, up to `MOST_COUNTED`."""
    of_reviews = (
        review.author
        for review in review_list_queries.for_operator(work.tx, MOST_COUNTED)
        for _ in range(1 if review.is_open else sum(each.unjudged for each in review.unjudged_evidence))
    )
    of_agents = (agent.name for agent, _ in chain(_waiting_pauses(work), _idle_terms(work)))
    return list(islice(chain(of_reviews, of_agents), MOST_COUNTED))


def answered(work: Work) -> list[InboxItem]:
    """List the reviews in which the operator has the seat and has moved. They need nobody, but are not settled."""
    seated = review_list_queries.matching(work.tx, review_list_queries.Filter("open", operator_seated=True))
    found = []
    for review in islice((each for each in seated if not flow.needs_operator(each)), MOST_COUNTED):
        still = "The action stays denied" if review.action else "The review stays open"
        fields = _agent(work, work.author(review), review.since) | _matter(work, review)
        fields["tag"] = "under way"
        found.append(
            InboxItem(
                need="wait",
                why=f"You have answered, and it is the agent's move. {still} until it agrees, or you decide.",
                effect=_resuming(work, review),
                operator_command=commands.decide(work.settings, review),
                **fields,
            )
        )
    return found


def _tag(work: Work, review: Review) -> str:
    if not review.is_open:
        return "evidence"
    if not isinstance(review.subject, ActionSubject):
        return _TAG_OF_SUBJECT.get(review.subject.kind, "opinion")
    if review.subject.loss and review.subject.loss.marks:
        return "loses work"
    why, _ = losses.why_and_lost(work, review)
    return "high stakes" if why in (LISTED, losses.FORBIDDEN, losses.NOT_HELD) else "no undo"


def of_review(work: Work, review: Review) -> list[InboxItem]:
    """List what one review needs of the operator: a decision, a move, or verdicts on evidence."""
    if not flow.needs_operator(review):
        return []
    if not review.is_open:
        return [_evidence(work, review, each) for each in review.unjudged_evidence if each.unjudged]
    fields = _agent(work, work.author(review), review.since) | _matter(work, review)
    if review.phase == "escalated":
        why = _ESCALATED[review.ended_by or "request"]
        if review.ended_by == "policy" and review.beyond_reviewer and not review.operator_only:
            why = "Its reviewer agreed, but is not one that you have named to approve actions."
        effect, command = _resuming(work, review), commands.decide(work.settings, review)
        return [InboxItem(need="decide", why=why, effect=effect, operator_command=command, **fields)]
    why, effect = "You have the seat, and it is your move.", "Shows the evidence, and asks for your answer."
    command = commands.review(work.settings, review)
    return [InboxItem(need="review", why=why, effect=effect, operator_command=command, **fields)]


def _agent(work: Work, agent: Agent, since: float) -> dict[str, Any]:
    seen = agent_queries.presence_of(work.tx, agent.id)
    return agents.whereabouts(work, agent, seen, conversations.label(work, agent.name)) | {
        "since": timestamp(since)
    }


def _outline(review: Review) -> dict[str, Any]:
    return {
        "session_id": review.id,
        "trigger": review.trigger,
        "phase": review.phase,
        "outcome": review.outcome,
        "ended_by": review.ended_by,
    }


def _matter(work: Work, review: Review) -> dict[str, Any]:
    # The whole evidence would cost a search for precedents.
    session = review_views.reply(work, review, None)
    events = [each.event for each in review_queries.events_of(work.tx, review.id)]
    theses = [each.reasoning for each in events if isinstance(each, of_reviews.ThesisMade)]
    last = [each for each in events if not isinstance(each, of_reviews.LossChanged | of_reviews.LossShown)][
        -1
    ]
    last_word = last.reasoning if isinstance(last, of_reviews.SynthesisMade | of_reviews.EndingMade) else ""
    findings = review_views.evidence(work, review, with_steps=False).findings if review.finding_id else None
    return _outline(review) | {
        "headline": _HEADLINES.get(review.subject.kind, "asks for a review"),
        "tag": _tag(work, review),
        "about": session.recorded_cause or review_views.summary(work, review).about or "",
        "files": work_under_review.file_names(review),
        "recorded_cause": session.recorded_cause,
        "operator_note": review.pause.note if review.pause else None,
        "thesis": theses[-1] if theses else None,
        "their_reasoning": last_word or None,
        "issue_description": review.issue,
        **stakes_of(work, review).model_dump(exclude_none=True),
        "finding_id": review.finding_id,
        "findings": findings,
        "root_cause": review.root_cause,
        **_led_to(work, work.author(review), review.pause.at if review.pause else review.opened_at),
        "concerns": [each for each in session.concerns if each.open],
        "conditions": session.conditions,
    }


def _led_to(work: Work, agent: Agent, at: float) -> dict[str, Any]:
    """Return the user's request and the last few steps up to a time."""
    steps = evidence.steps(work, agent.id, at, at, STEPS_SHOWN)[-STEPS_SHOWN:]
    return {"request": evidence.request(work, agent, at), "steps": steps or None}


def _resuming(work: Work, review: Review) -> str:
    """Say what deciding this review as a resume would do."""
    pause = work.author(review).pause
    effect = review.subject.resume_means
    if review.pause and not (pause and pause.id == review.pause.id):
        effect = "Tells it to go ahead"
    terms = ", on those of the terms that still pass their check" if review.terms else ", on no terms"
    return f"{effect}{terms}. To refuse, put block in place of resume."


def _evidence(work: Work, review: Review, agreed: Agreed) -> InboxItem:
    return InboxItem(
        need="attest",
        tag="evidence",
        about=agreed.condition.text,
        headline="gave evidence for a term",
        why="No reviewer has judged the evidence.",
        conditions=[review_views.agreed_view(work, review, agreed)],
        effect="Records the term as met. To record a breach, put --not-met in place of --met.",
        operator_command=commands.attest(work.settings, agreed),
        **_agent(work, work.author(review), agreed.evidence_at or review.since),
        **_outline(review),
    )


def holds_anybody(work: Work, paused: Agent) -> bool:
    """Say whether this agent's pause holds one that is not retired: itself, or a relative."""
    if not paused.retired:
        return True
    fleet = work.tx.get(AGENT, paused.root_id).fleet
    family = agent_queries.family_of(work.tx, paused.root_id)
    return any(pauses.reaches(paused, each, fleet=fleet) for each in family if not each.retired)


def _waiting_pauses(work: Work) -> Iterator[tuple[Agent, Review | None]]:
    """Yield each paused agent that is still about, with any open review, unless that needs the operator."""
    for agent in agent_list_queries.paused_and_alive(
        work.tx, work.now - work.settings.review.evidence_timeout
    ):
        assert agent.pause
        if not holds_anybody(work, agent):
            continue
        review = review_queries.open_on(work.tx, agent.id, matters.pause_matter(agent.pause))
        if not (review and flow.needs_operator(review)):
            yield agent, review


def of_pauses(work: Work) -> Iterator[InboxItem]:
    """List the pauses that wait for the operator."""
    for agent, review in _waiting_pauses(work):
        assert agent.pause
        if not agent.pause.automatic:
            why = "You paused it, so only you can resume it."
        elif review:
            why = "Its review is under way, and may lift the pause without you."
        else:
            why = "No review of the pause is open."
        cause = evidence.cause_of(work, agent.id, agent.pause)
        yield InboxItem(
            need="resume",
            tag="under way" if review and agent.pause.automatic else "paused",
            about=agent.pause.note or cause,
            headline="is paused",
            why=why,
            recorded_cause=cause,
            **_led_to(work, agent, agent.pause.at),
            operator_note=agent.pause.note,
            root_cause=review.root_cause if review else None,
            effect="Lifts the pause, on no terms. To set some, add --condition.",
            operator_command=commands.resume(work.settings, agent),
            **_agent(work, agent, agent.pause.at),
            **(_outline(review) if review else {}),
        )


def _idle_terms(work: Work) -> Iterator[tuple[Agent, list[tuple[Review, Agreed]]]]:
    """Yield each agent that has pending terms and has stopped checking in, with those terms."""
    for agent in agent_list_queries.quiet_under_terms(
        work.tx, work.now - work.settings.review.evidence_timeout
    ):
        reviews = [work.tx.get(REVIEW, key) for key in dict.fromkeys(term.review_id for term in agent.terms)]
        # A term that has its evidence waits for a verdict, not for the agent.
        idle = [
            (review, each)
            for review in reviews
            for each in review.agreed
            if each.state == "pending" and each.evidence is None
        ]
        if idle and not agent.retired and not work.hold_on(agent):
            yield agent, idle


def of_idle_agents(work: Work) -> Iterator[InboxItem]:
    """List the agents whose terms wait because they have stopped checking in."""
    for agent, idle in _idle_terms(work):
        yield InboxItem(
            need="idle_terms",
            tag="idle",
            about=idle[0][1].condition.text,
            headline="has gone quiet under its terms",
            why="It has stopped checking in, so its terms are neither kept nor breached.",
            conditions=[review_views.agreed_view(work, *each) for each in idle],
            effect="Pauses it, so that it cannot go on until you resume it.",
            operator_command=commands.pause(work.settings, agent, "Its terms are idle"),
            **_agent(work, agent, agent.quiet_since or work.now),
            **_outline(idle[0][0]),
        )
