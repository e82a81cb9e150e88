"""What this product did: each intervention, with what came of it.

An intervention is an event of the record, found by the index `events_interventions`. So it is exported, imported
and pruned with its chain. Copies of work are in no record. A list for this machine's user has them too.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.quoting import quoted
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.replies import View, timestamp
from dialectic_mcp.service.reviews import review_views
from dialectic_mcp.service.views import conversations, copies, results, steps
from dialectic_mcp.service.views.results import Result
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import activity_queries
from dialectic_mcp.store.excerpt_queries import Stored
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tail import Committed
from dialectic_mcp.undo.copies import Copy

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
# The interventions of a project, or of agents that are not retired, are looked for among this many.
MOST_SEARCHED = 5_000
_MOST_NAMED = 3
WEEK = 7 * 86400


class Intervention(View):
    """One thing that this product did. `result` is a word for what came of it, and `detail` says more."""

    at: str
    agent: str
    title: str | None = None
    kind: Kind | Literal["copy"]
    folder: str | None = None
    project: str | None = None
    text: str
    # For a hold: why.
    why: str | None = None
    result: str
    detail: str | None = None
    session_id: str | None = None
    copy_id: str | None = None
    # Whether `text` is a command or another call, and not prose.
    is_call: bool = Field(default=False, exclude=True)

    @property
    def word(self) -> str:
        """What to call its kind."""
        return "copied" if self.kind == "copy" else WORDS[self.kind][0]


class _Found(NamedTuple):
    row: Committed
    agent: Agent


def listed(
    work: Work,
    age: float | None = None,
    limit: int | None = None,
    *,
    skip: int = 0,
    kind: Kind | None = None,
    project: str | None = None,
    copied: Sequence[Copy] = (),
    with_retired: bool = True,
) -> list[Intervention]:
    """List the first `limit` interventions of at most this age, newest first, but for the first `skip`.

    The copies in `copied`, which come newest first too, take their places among them.
    """
    events = [name for name, its_kind in _KIND_OF_EVENT.items() if kind in (None, its_kind)]
    found = _with_agents(work, activity_queries.newest(work.tx, _since(work, age), events))
    if not with_retired:
        found = (each for each in islice(found, MOST_SEARCHED) if not each.agent.retired)
    if project:
        searched = list(islice(found, MOST_SEARCHED))
        labels = conversations.labels(work, {agent.name for _, agent in searched})
        found = (each for each in searched if labels[each.agent.name].project == project)
    copied = [
        each
        for each in copied
        if kind is None and project in (None, each.project) and _time_of(each) >= _since(work, age)
    ]
    merged: Iterable[_Found | Copy] = heapq.merge(found, copied, key=_time_of, reverse=True)
    chosen = list(islice(merged, skip, limit))
    labels = conversations.labels(work, {each.agent.name for each in chosen if isinstance(each, _Found)})
    return [
        _of_copy(each) if isinstance(each, Copy) else _view(work, *each, labels[each.agent.name])
        for each in chosen
    ]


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


def _since(work: Work, age: float | None) -> float:
    return 0.0 if age is None else work.now - age


def _with_agents(work: Work, rows: Iterator[Committed]) -> Iterator[_Found]:
    """Pair each event with its agent. On PostgreSQL a prune can commit between two queries, and take either."""
    for row in rows:
        review = work.tx.find(REVIEW, row.key) if row.thing == REVIEW.name else None
        if agent := work.tx.find(AGENT, review.author_id if review else row.key):
            yield _Found(row, agent)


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
            result = results.of_send_back(work, row)
        case of_agents.Paused():
            view.text = event.note or quoted(event.reason, excerpt)
            result = results.of_pause(work, row)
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
    review = results.review_of_hold(work, row)
    call = steps.line(evidence.step_view(Stored(row.at, "denied", excerpt))).call if excerpt else None
    call = call or (review.action if review else None)
    ground = (row.event.gist or "").removeprefix("Denied: ")
    view.why = (excerpt and excerpt.why) or (f"{ground[0].upper()}{ground[1:]}." if ground else None)
    view.text, view.is_call = call or "A call whose text is not kept.", call is not None
    return results.of_hold(work, row, excerpt, review)


def _fill_review(work: Work, review: Review, view: Intervention) -> Result:
    view.text, view.is_call = review_views.summary(work, review).about or "No thesis yet", bool(review.action)
    view.folder = review.folder or view.folder
    return results.of_review(work, review)


def _of_copy(copy: Copy) -> Intervention:
    """Show a copy of work as a row of the list. It belongs to a project, and to no agent."""
    names = copies.names_in(copy)
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return Intervention(
        at=timestamp(_time_of(copy)),
        agent="",
        kind="copy",
        folder=copy.project or None,
        project=copy.project or None,
        text=f"{', '.join(names[:_MOST_NAMED])}{more}",
        why=f"{copy.why[:1].upper()}{copy.why[1:]}",
        result="kept",
        copy_id=copy.id,
    )


def _time_of(each: _Found | Copy) -> float:
    return datetime.fromisoformat(each.at).timestamp() if isinstance(each, Copy) else each.row.at
