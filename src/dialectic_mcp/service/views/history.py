"""A stretch of an agent's past, for a chart: its events, its terms, and its pauses with who lifted each."""

from dataclasses import field, replace
from functools import partial
from itertools import islice

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.events import Event
from dialectic_mcp.rules.events.of_agents import Paused, Resumed
from dialectic_mcp.rules.events.of_reviews import Decided
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.service.replies import View, timestamp
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import event_queries, review_list_queries, review_queries
from dialectic_mcp.store.chain import Logged

# How many of an agent's events a chart covers: at most, and before and after a review.
MOST_EVENTS = 200
BEFORE, AFTER = 30, 8
# Of a wait with more events than this, only the first and last few are drawn.
LONG_WAIT, EDGE = 40, 8
MOST_AGREEMENTS = 10
MOST_PAUSES = 10


class PastPause(View):
    """One pause. With no `lifted_at`, it still holds or a later pause took its place."""

    at: str
    reason: str
    operator_note: str | None = None
    lifted_at: str | None = None
    # The review that lifted it, and the operator's reason if the operator did.
    session_id: str | None = None
    operator_reason: str | None = None

    @property
    def sentences(self) -> list[tuple[str, str]]:
        """Why it began and, if it was lifted, by whom and why; each with its time."""
        began = " ".join(filter(None, ("Paused:", self.reason, self.operator_note)))
        if self.lifted_at is None:
            return [(self.at, began)]
        where = f" in review {self.session_id}" if self.session_id else ""
        lifted = f"Lifted{where}."
        if self.operator_reason:
            lifted = f"Lifted by the operator{where}: {self.operator_reason}"
        return [(self.at, began), (self.lifted_at, lifted)]


@immutable
class History:
    """A stretch of an agent's events, and the terms to draw on it, each with the time when it was agreed."""

    events: list[Logged[Event]]
    terms: list[tuple[float, Agreed]]
    earlier_left_out: bool
    later_left_out: bool
    # The numbers of the events that are left out of the middle of each long wait.
    folds: list[range] = field(default_factory=list)
    pauses: list[PastPause] = field(default_factory=list)
    older_terms_left_out: bool = False

    @property
    def earlier(self) -> int | None:
        """The `until` of the stretch before this one's last unbroken run of events, if there is any."""
        if self.folds:
            return self.folds[-1].stop - 1
        return self.events[0].seq - 1 if self.earlier_left_out and self.events else None


def latest(work: Work, agent: Agent, until: int | None = None) -> History:
    """Gather an agent's latest events, or those up to the number `until`.

    What is folded out of a long pause does not count toward the limit. The latest stretch always has the last pause.
    """
    last = min(until or work.tx.version(agent), work.tx.version(agent))
    marks = event_queries.pauses_and_resumes(work.tx, agent.id, 1, last, MOST_EVENTS)
    ends = [*(each.seq for each in marks), last]
    first = last - MOST_EVENTS + 1
    folds: list[range] = []
    for mark, end in reversed(list(zip(marks, ends[1:], strict=True))):
        if isinstance(mark.event, Paused) and end - EDGE >= first and (fold := _fold(mark.seq, end)):
            folds.insert(0, fold)
            first -= len(fold)
    began = max((each.seq for each in marks if isinstance(each.event, Paused)), default=first)
    if until is None and began < first:
        # The pause has been lifted, or the loop above would have reached it.
        lifted = marks[-1].seq
        folds = [fold for fold in (_fold(began, lifted), range(lifted + BEFORE, first)) if fold]
        first = began - BEFORE
    agreements = list(islice(review_list_queries.latest_with_terms(work.tx, agent.id), MOST_AGREEMENTS + 1))
    return replace(
        _history(work, agent, first, last, folds, agreements[:MOST_AGREEMENTS]),
        pauses=latest_pauses(work, agent),
        older_terms_left_out=len(agreements) > MOST_AGREEMENTS,
    )


def around(work: Work, review: Review) -> History:
    """Gather the author's events from shortly before a review's cause to shortly after its last term was settled."""
    author = work.author(review)
    seq_at = partial(event_queries.last_seq_at, work.tx, author.id)
    began = seq_at(review.pause.at if review.pause else review.opened_at)
    fold = _fold(began, seq_at(review.resolved_at or work.now))
    first = began - BEFORE
    last = first + MOST_EVENTS - 1 + len(fold)
    if review.resolved_at and all(each.settled_at for each in review.agreed):
        ended = max([review.resolved_at, *(each.settled_at or 0.0 for each in review.agreed)])
        last = min(last, seq_at(ended) + AFTER)
    history = _history(work, author, first, last, [fold] if fold else [], [review])
    return replace(history, pauses=_pauses_between(work, author, first, last))


def latest_pauses(work: Work, agent: Agent) -> list[PastPause]:
    """List an agent's latest pauses, oldest first."""
    last = work.tx.version(agent)
    return _pauses_between(work, agent, 1, last)


def _pauses_between(work: Work, agent: Agent, first: int, last: int) -> list[PastPause]:
    """List the last pauses that began among the agent's events with these numbers, oldest first."""
    found: list[PastPause] = []
    for each in event_queries.pauses_and_resumes(work.tx, agent.id, first, last, 2 * MOST_PAUSES):
        event = each.event
        if isinstance(event, Paused):
            found.append(PastPause(at=timestamp(each.at), reason=event.reason, operator_note=event.note))
        elif found:
            found[-1].lifted_at = timestamp(each.at)
            found[-1].session_id = event.session_id
            found[-1].operator_reason = _operator_reason(work, event)
    return found[-MOST_PAUSES:]


def _operator_reason(work: Work, resumed: Resumed) -> str | None:
    """Return why the operator lifted a pause, directly or by deciding its review."""
    if resumed.reason or resumed.session_id is None:
        return resumed.reason
    events = (each.event for each in review_queries.events_of(work.tx, resumed.session_id))
    return next((event.reasoning for event in events if isinstance(event, Decided)), None)


def _fold(began: int, ended: int) -> range:
    """Return the numbers of the events to leave out of a wait between these two: none, if it is short."""
    if ended - began <= LONG_WAIT:
        return range(0)
    return range(began + EDGE + 1, ended - EDGE)


def _history(
    work: Work, agent: Agent, first: int, last: int, folds: list[range], agreements: list[Review]
) -> History:
    """Read the events from `first` to `last`, but for those in `folds`."""
    starts = [first, *(fold.stop for fold in folds)]
    ends = [*(fold.start - 1 for fold in folds), last]
    events = []
    for start, end in zip(starts, ends, strict=True):
        events += event_queries.between(work.tx, agent.id, start, end)
    return History(
        events=events,
        terms=[(review.resolved_at or 0.0, each) for review in agreements for each in review.agreed],
        # An agent's first event is its registration.
        earlier_left_out=first > 2,
        later_left_out=last < work.tx.version(agent),
        folds=folds,
    )
