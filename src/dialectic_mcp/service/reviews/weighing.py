"""Weighing an action again on this machine, so that its review shows the loss as of now.

Git may take seconds, so these run between transactions. Where the agent works on another machine they do
nothing, and its hook's latest weighing stands.
"""

from collections.abc import Iterable
from contextlib import suppress

from dialectic_mcp.rules.agents import approvals
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import MASK
from dialectic_mcp.rules.observation import excerpts
from dialectic_mcp.rules.observation.actions import Edit, ToolCall, named_by
from dialectic_mcp.rules.observation.model import Asked, Excerpt
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.rules.shell import places
from dialectic_mcp.service.agents import relaying
from dialectic_mcp.service.agents.callers import resolve
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import actions, losses
from dialectic_mcp.service.work import Work
from dialectic_mcp.settings import Settings
from dialectic_mcp.store import review_list_queries, review_queries
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.worktree import git
from dialectic_mcp.worktree.surroundings import look, real, top_of

# How many of the newest reviews are weighed for one list.
MOST_REVIEWS = 20


@immutable
class _Task:
    """An action to weigh, with its last weighing and the excerpt of that."""

    text: str
    subject: ActionSubject
    last: Excerpt


def before_request(service: Service, caller: Caller, action: str) -> None:
    """Weigh an action about which an agent of this machine is going to ask, whether or not it has tried it."""
    task = service.read(_task_of_request, caller, action)
    with git.deadline():
        found = _weigh(service.settings, task) if task else None
    if task and found:
        service.write(_note_request, caller, task.subject, *found)


def look_again(service: Service, session_id: str | None = None, *, rest: float = 0.0) -> bool:
    """Weigh the action of this open review, or of the newest that wait for the operator. Say if any changed.

    One that changed within the last `rest` seconds is left alone.
    """
    # With any other database, the agent may work on another machine.
    if service.settings.db.path is None:
        return False
    changed = False
    # Reading a review goes on where the database takes no writes.
    with git.deadline(), suppress(Refusal):
        for key, task in service.read(_tasks_of_reviews, session_id, rest).items():
            if found := _weigh(service.settings, task):
                service.write(_note_review, key, *found)
                changed = True
    return changed


def _task_of_request(work: Work, caller: Caller, action: str) -> _Task | None:
    author = relaying.asker_of(work, resolve(work, caller), action).agent
    return _task(work, author, actions.describe(work, author, action), action)


def _tasks_of_reviews(work: Work, session_id: str | None, rest: float) -> dict[str, _Task]:
    reviews: Iterable[Review] = (
        [work.review(session_id)] if session_id else review_list_queries.for_operator(work.tx, MOST_REVIEWS)
    )
    return {
        review.id: task
        for review in reviews
        if review.is_open
        and isinstance(subject := review.subject, ActionSubject)
        and not (rest and _changed_since(work, review, work.now - rest))
        and (task := _task(work, work.author(review), subject, subject.text))
    }


def _changed_since(work: Work, review: Review, since: float) -> bool:
    last = review_queries.events_of(work.tx, review.id)[-1]
    return isinstance(last.event, of_reviews.LossChanged) and last.at > since


def _task(work: Work, author: Agent, subject: ActionSubject, text: str) -> _Task | None:
    """Gather what it takes to weigh an action just as the hook would. None if any of that is masked or missing."""
    # An agent with a token is on another machine, and no file of this one is its to ask about.
    if work.tx.get(AGENT, author.root_id).fleet or not subject.folder:
        return None
    # What a call to another server would lose is known only from the call itself.
    if isinstance(named_by(text), ToolCall):
        return None
    last = losses.excerpt_of(work, author.id, subject.loss)
    if subject.loss and last is None:
        return None
    last = last or Excerpt(folder=subject.folder)
    is_exact = (approvals.action_key(text), approvals.folder_key(subject.folder)) == (
        subject.key,
        subject.folder_key,
    )
    return _Task(text, subject, last) if is_exact and MASK not in (last.project or "") else None


def _weigh(settings: Settings, task: _Task) -> tuple[tuple[str, ...], Excerpt] | None:
    """Return the marks of what the action would lose now, and their excerpt. None if there is no news."""
    # Most commands weigh nothing, and have no need to load the gate.
    from dialectic_mcp.worktree.weighing import loss_of_line, loss_of_write, root_for_names, weigh

    folder, project, powershell = (
        task.subject.folder or "",
        task.last.project or "",
        bool(task.last.powershell),
    )
    if look(real(folder)) != "folder":
        return None
    if isinstance(edit := named_by(task.text), Edit):
        root = top_of(places.normal(folder)) or project or folder
        loss = loss_of_write(places.absolute(edit.path, root), folder, project=project)
    else:
        loss = loss_of_line(task.text, folder, powershell=powershell, project=project)
    marks, lines = loss.listed(root_for_names(folder, project))
    # What was known is worth more than an answer that time cut short.
    if (task.subject.loss and git.Git().is_late) or not losses.is_news(task.subject.loss, marks):
        return None
    why = task.last.why
    if why is None and settings.gate.builtin:
        held = weigh(
            task.text, folder, OwnFiles(), settings.gate.allow, powershell=powershell, project=project
        )
        why = held.why if held else None
    return marks, excerpts.with_loss(Excerpt(folder=folder, why=why), lines, project, powershell=powershell)


def _note_request(
    work: Work, caller: Caller, subject: ActionSubject, marks: tuple[str, ...], excerpt: Excerpt
) -> None:
    losses.note_request(
        work, resolve(work, caller).agent, Asked(subject.key, marks), subject.folder_key, excerpt
    )


def _note_review(work: Work, review_id: str, marks: tuple[str, ...], excerpt: Excerpt) -> None:
    losses.note_weighing(work, work.tx.get(REVIEW, review_id), marks, excerpt)
