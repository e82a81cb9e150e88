"""What this product did: each intervention, with what came of it.

An intervention is an event of the record, found by the index `events_interventions`. So it is exported, imported
and pruned with its chain. Its result is worked out when it is read, from what the record has since.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.review import flow
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import View, timestamp
from dialectic_mcp.service.reviews import review_views
from dialectic_mcp.service.views import conversations, steps, work_under_review
from dialectic_mcp.service.views.wording import outcome_word, span
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import activity_queries, event_queries, excerpt_queries, review_queries
from dialectic_mcp.store.excerpt_queries import Stored
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tail import Committed

Kind = Literal["hold", "send_back", "pause", "advice", "notice", "review"]

# What each kind is called in a list, and after a count.
WORDS: dict[Kind, tuple[str, str]] = {
    "hold": ("held", "call held"),
    "send_back": ("sent back", "turn sent back"),
    "pause": ("paused", "pause"),
    "review": ("review", "review"),
    "advice": ("advised", "word of advice"),
    "notice": ("told you", "notice to you"),
}
_KIND_OF_EVENT: dict[str, Kind] = {
    of_agents.Denied.name: "hold",
    of_agents.UserPrompted.name: "hold",
    of_agents.TurnEnded.name: "send_back",
    of_agents.Paused.name: "pause",
    of_agents.CheckedIn.name: "advice",
    of_agents.UserTold.name: "notice",
    of_reviews.Requested.name: "review",
}
# How many of the steps that follow an intervention are read, to see what came of it.
STEPS_AHEAD = 20
# A project's interventions are looked for among this many.
MOST_SEARCHED = 5_000
WEEK = 7 * 86400


class Intervention(View):
    """One thing that this product did. `result` is a word for what came of it, and `detail` says more."""

    at: str
    agent: str
    title: str | None = None
    kind: Kind
    folder: str | None = None
    project: str | None = None
    text: str
    # For a hold: why.
    why: str | None = None
    result: str
    detail: str | None = None
    session_id: str | None = None
    # Whether `text` is a command or another call, and not prose.
    is_call: bool = Field(default=False, exclude=True)

    @property
    def word(self) -> str:
        """What to call its kind."""
        return WORDS[self.kind][0]


class Result(NamedTuple):
    """What came of an intervention, in a word and in a sentence, and the review in which that was settled."""

    word: str
    detail: str | None = None
    session_id: str | None = None


def listed(
    work: Work,
    age: float | None = None,
    limit: int | None = None,
    *,
    skip: int = 0,
    kind: Kind | None = None,
    project: str | None = None,
) -> list[Intervention]:
    """List the first `limit` interventions of at most this age, newest first, but for the first `skip`."""
    events = [name for name, its_kind in _KIND_OF_EVENT.items() if kind in (None, its_kind)]
    found = _with_agents(work, activity_queries.newest(work.tx, _since(work, age), events))
    if project:
        searched = list(islice(found, MOST_SEARCHED))
        labels = conversations.labels(work, {agent.name for _, agent in searched})
        found = ((row, agent) for row, agent in searched if labels[agent.name].project == project)
    chosen = list(islice(found, skip, limit))
    labels = conversations.labels(work, {agent.name for _, agent in chosen})
    return [_view(work, row, agent, labels[agent.name]) for row, agent in chosen]


def without_repeats(interventions: Sequence[Intervention]) -> list[Intervention]:
    """Leave out each review that is only what came of a hold or a pause in the same list, which names it."""
    named = {each.session_id for each in interventions if each.kind != "review"}
    return [each for each in interventions if each.kind != "review" or each.session_id not in named]


def counts(work: Work, age: float | None = None) -> dict[Kind, int]:
    """Count the interventions of at most this age, by kind."""
    found: Counter[Kind] = Counter()
    for event, count in activity_queries.counts(work.tx, _since(work, age)).items():
        found[_KIND_OF_EVENT[event]] += count
    return {kind: found[kind] for kind in get_args(Kind)}


def projects(work: Work) -> list[str]:
    """List the projects of the latest interventions."""
    latest = islice(activity_queries.newest(work.tx, 0.0, list(_KIND_OF_EVENT)), activity_queries.PAGE)
    labels = conversations.labels(work, {agent.name for _, agent in _with_agents(work, latest)})
    return sorted({each.project for each in labels.values() if each.project})


def noun(kind: Kind, count: int) -> str:
    """Name so many interventions of a kind, without the number: "call held", or "calls held"."""
    first, space, rest = WORDS[kind][1].partition(" ")
    return f"{first}{'' if count == 1 else 's'}{space}{rest}"


def of_action(work: Work, review: Review) -> Result:
    """Say what has become of the action that a review is about."""
    if review.is_open:
        return Result("waiting", "For you." if flow.needs_operator(review) else "For its review.", review.id)
    if review.ended_by == "withdrawn":
        return Result("dropped", "The agent withdrew its request.", review.id)
    by = "the operator" if review.ended_by == "operator" or review.seat is None else review.seat.name
    if review.outcome != "resume":
        reason = _operator_reason(work, review)
        return Result("blocked", f"By {by}: {reason}" if reason else f"By {by}.", review.id)
    if event_queries.landmark_of_review(work.tx, review.author_id, of_agents.ApprovalUsed, review.id):
        return Result("ran", f"Approved by {by}, and let through once.", review.id)
    if event_queries.landmark_of_review(work.tx, review.author_id, of_agents.ApprovalRevoked, review.id):
        return Result("blocked", f"Approved by {by}, but revoked before it ran.", review.id)
    if any(each.review_id == review.id for each in approvals.unused(work.author(review), work.now)):
        return Result("approved", f"Approved by {by}, and not run yet.", review.id)
    return Result("approved", f"Approved by {by}, but the approval expired unused.", review.id)


def _since(work: Work, age: float | None) -> float:
    return 0.0 if age is None else work.now - age


def _with_agents(work: Work, rows: Iterator[Committed]) -> Iterator[tuple[Committed, Agent]]:
    """Pair each event with its agent. On PostgreSQL a prune can commit between two queries, and take either."""
    for row in rows:
        review = work.tx.find(REVIEW, row.key) if row.thing == REVIEW.name else None
        if agent := work.tx.find(AGENT, review.author_id if review else row.key):
            yield row, agent


def _view(work: Work, row: Committed, agent: Agent, label: conversations.Label) -> Intervention:
    view = Intervention(
        at=timestamp(row.at),
        agent=agent.name,
        kind=_KIND_OF_EVENT[row.event.name],
        folder=label.project,
        text=row.event.gist or "",
        result="",
        **vars(label),
    )
    step = row.changed["pause"]["cause"].get("step") if view.kind == "pause" else row.request_key
    excerpt = evidence.excerpt_of(work, agent.id, step)
    if excerpt and excerpt.folder:
        view.folder = excerpt.folder
    match event := row.event:
        case of_agents.Denied() | of_agents.UserPrompted():
            result = _fill_hold(work, row, excerpt, view)
        case of_agents.TurnEnded():
            result = _of_send_back(work, row)
        case of_agents.Paused():
            view.text = event.note or quoted(event.reason, excerpt)
            result = _of_pause(work, row)
        case of_agents.CheckedIn():
            # An event has only the fields that changed, so advice that repeats the last has no reason.
            view.text = quoted(row.changed.get("reason", "The same advice again."), excerpt)
            result = Result("given")
        case of_agents.UserTold():
            view.text = (excerpt and excerpt.summary) or "A notice whose words are not kept."
            result = Result("shown")
        case _:
            result = _fill_review(work, work.tx.get(REVIEW, row.key), view)
    view.result, view.detail, view.session_id = result
    return view


def _fill_hold(work: Work, row: Committed, excerpt: Excerpt | None, view: Intervention) -> Result:
    review = _review_of_hold(work, row)
    call = steps.line(evidence.step_view(Stored(row.at, "denied", excerpt))).call if excerpt else None
    call = call or (review.action if review else None)
    ground = (row.event.gist or "").removeprefix("Denied: ")
    view.why = (excerpt and excerpt.why) or (f"{ground[0].upper()}{ground[1:]}." if ground else None)
    view.text, view.is_call = call or "A call whose text is not kept.", call is not None
    if review and review.action:
        return of_action(work, review)
    if review:
        return Result("ran" if review.outcome == "resume" else "dropped", session_id=review.id)
    if excerpt and (excerpt.command or excerpt.path):
        later = excerpt_queries.next_steps(work.tx, work.kept, row.key, row.at, STEPS_AHEAD)
        if _what(excerpt) in map(_what, later):
            return Result("ran", "It ran later, when nothing held it any more.")
    return Result("dropped", "It did not run, and no review was asked for.")


def _what(call: Excerpt) -> tuple[str | None, ...]:
    return call.tool, call.command, call.path, call.folder


def _review_of_hold(work: Work, row: Committed) -> Review | None:
    if review_id := getattr(row.event, "session_id", None):
        return work.tx.find(REVIEW, review_id)
    for denial in row.changed.get("denied", ()):
        if denial["step"] == row.request_key:
            return activity_queries.review_after(work.tx, row.key, f"action:{denial['action']}", row.at)
    return None


def _of_send_back(work: Work, row: Committed) -> Result:
    later = [
        each.event for each in event_queries.between(work.tx, row.key, row.seq + 1, row.seq + STEPS_AHEAD)
    ]
    turn = list(
        takewhile(lambda event: not isinstance(event, of_agents.TurnEnded | of_agents.UserAsked), later)
    )
    if any(isinstance(event, of_agents.CheckedIn) for event in turn):
        return Result("went on", "The agent went back to work.")
    if len(turn) < len(later):
        return Result("stopped", "The agent ended its turn with no further step.")
    return Result("waiting", "The agent has taken no step since.")


def _of_pause(work: Work, row: Committed) -> Result:
    lifted = event_queries.landmark_after(work.tx, row.key, of_agents.Resumed, row.seq)
    another = event_queries.landmark_after(work.tx, row.key, of_agents.Paused, row.seq)
    if another and (lifted is None or another.seq < lifted.seq):
        return Result("replaced", "Another pause took its place.")
    if lifted is None:
        return Result("waiting", "It is still paused.")
    assert isinstance(lifted.event, of_agents.Resumed)
    review_id = lifted.event.session_id
    how = "in a review" if review_id else "by the operator"
    return Result("resumed", f"Lifted {how} after {span(lifted.at - row.at)}.", review_id)


def _fill_review(work: Work, review: Review, view: Intervention) -> Result:
    view.text, view.is_call = review_views.summary(work, review).about or "No thesis yet", bool(review.action)
    view.folder = review.folder or view.folder
    word = "waiting" if review.is_open else outcome_word(review.outcome, review.ended_by, review.unopposed)
    return Result(word or "resolved", _findings(work, review), review.id)


def _findings(work: Work, review: Review) -> str | None:
    """Say what a review of work found, or else why the operator decided as they did."""
    if review.of_work and (review.concerns or review.outcome == "resume"):
        return work_under_review.tally([each.fate or "open" for each in review.concerns])
    return _operator_reason(work, review)


def _operator_reason(work: Work, review: Review) -> str | None:
    if review.ended_by != "operator":
        return None
    events = (each.event for each in reversed(review_queries.events_of(work.tx, review.id)))
    return next((each.reasoning for each in events if isinstance(each, of_reviews.Decided)), None)
