"""What the action of a review would lose: keeping that up to date, showing it, and noting who was shown it.

The marks of a loss are in the record. The lines that name it are an excerpt, and expire.
"""

from dialectic_mcp.rules.agents import approvals, probation
from dialectic_mcp.rules.agents.model import Agent, Denial, Weighing
from dialectic_mcp.rules.decision import LISTED, is_listed
from dialectic_mcp.rules.events import of_agents, of_reviews
from dialectic_mcp.rules.gate.loss import NOTHING_SEEN
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.gate.tools.spelling import call_in, parts_of
from dialectic_mcp.rules.observation.actions import Action, Shell, ToolCall
from dialectic_mcp.rules.observation.model import Asked, Excerpt
from dialectic_mcp.rules.review.model import OPERATOR, Review
from dialectic_mcp.rules.review.subjects import ActionSubject
from dialectic_mcp.service.agents import evidence
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import review_queries

FORBIDDEN = "An agreed term forbids it."
NOT_HELD = "No rule is seen to hold it. The agent asks of its own accord."
NOT_KNOWN = "Not known: it was not weighed on the agent's machine. So an approval covers no file or commit."


def why_and_lost(
    work: Work, review: Review, *, with_names: bool = True
) -> tuple[str | None, list[str] | None]:
    """Say why the review's action is held, and list what it would lose; after a resume, what was approved."""
    subject = review.subject
    if not isinstance(subject, ActionSubject):
        return None, None
    loss = subject.accepted if review.outcome == "resume" else subject.loss
    excerpt = excerpt_of(work, review.author_id, loss) if with_names else None
    why = (excerpt and excerpt.why) or _why_by_its_text(work, review, subject)
    if loss is None:
        return why, [NOT_KNOWN]
    if excerpt and excerpt.lost:
        return why, list(excerpt.lost)
    if loss.marks:
        return why, [f"Files or commits that are not named here: {len(loss.marks):,}."]
    return why, [NOTHING_SEEN]


def excerpt_of(work: Work, author_id: str, loss: Weighing | None) -> Excerpt | None:
    """Find the texts of a weighing, if they are still kept."""
    return evidence.excerpt_of(work, author_id, loss.step) if loss else None


def note_denial(work: Work, agent: Agent, denial: Denial, excerpt: Excerpt) -> None:
    """Remember what an action would lose, and bring its open review in the same folder up to date."""
    if review := review_queries.open_on(work.tx, agent.id, f"action:{denial.action}"):
        subject = review.subject
        if isinstance(subject, ActionSubject) and subject.folder_key in (None, denial.folder):
            note_weighing(work, review, denial.marks, excerpt)
    approvals.note_denial(agent, denial)


def note_request(work: Work, agent: Agent, asked: Asked, folder_key: str | None, excerpt: Excerpt) -> None:
    """Remember what an action would lose, about which the agent is going to ask.

    Its review is about the folder of its denial, if it has one, and no weighing elsewhere counts.
    """
    work.tx.lock(agent)
    earlier = approvals.denial_of(agent, asked.key)
    untried = earlier is None or earlier.untried
    if earlier and not untried:
        # A request does not say which shell would run the line.
        last = evidence.excerpt_of(work, agent.id, earlier.step) or Excerpt()
        is_same_line = earlier.folder == folder_key and last.powershell == excerpt.powershell
        if not is_same_line or set(earlier.marks) == set(asked.marks):
            return
    step = keep(work, agent, excerpt)
    note_denial(work, agent, Denial(asked.key, folder_key, step, asked.marks, untried), excerpt)
    work.tx.log(agent, of_agents.ActionWeighed(), work.now)


def is_news(known: Weighing | None, marks: tuple[str, ...]) -> bool:
    """Say whether these marks are of another loss than the known one."""
    return known is None or set(known.marks) != set(marks)


def note_weighing(work: Work, review: Review, marks: tuple[str, ...], excerpt: Excerpt) -> None:
    """Give an open review the latest weighing of its action, if that is news."""
    author, subject = work.lock(review), review.subject
    if review.is_open and isinstance(subject, ActionSubject) and is_news(subject.loss, marks):
        subject.loss = Weighing(keep(work, author, excerpt), marks)
        work.tx.log(review, of_reviews.LossChanged(note="What the action would lose has changed."), work.now)


def keep(work: Work, author: Agent, excerpt: Excerpt) -> str:
    """Store the texts of a weighing, and return their key."""
    key = f"loss {new_id()}"
    evidence.keep(work, author, key, "loss", excerpt)
    return key


def note_shown(work: Work, review: Review, key: str = OPERATOR.key, name: str | None = OPERATOR.name) -> None:
    """Record that the reviewer with this `Seat.key` is shown the latest loss, if it has not seen that yet."""
    subject = review.subject
    if not (review.is_open and isinstance(subject, ActionSubject)) or subject.shown_to(key) == subject.loss:
        return
    work.lock(review)
    subject.shown[key] = subject.loss
    work.tx.log(review, of_reviews.LossShown(agent=name, note=f"The new loss was shown to {name}."), work.now)


def _why_by_its_text(work: Work, review: Review, subject: ActionSubject) -> str:
    """Say what would hold an action, without a look at any file."""
    from dialectic_mcp.rules.gate.tools.effects import effects_of
    from dialectic_mcp.worktree.weighing import weigh

    gate, folder = work.settings.gate, subject.folder or ""
    if not folder.startswith("/"):
        folder = "/project"
    action: Action = Shell(subject.text, folder=folder)
    line, harm = subject.text, None
    if call := call_in(subject.text):
        effects = effects_of(parts_of(call[0])[1], call[1] or {})
        action, line, harm = (
            ToolCall(*call, (Shell(effects.line, folder=folder),)),
            effects.line,
            effects.harm,
        )
    if gate.builtin and (held := harm or weigh(line, folder, OwnFiles(), gate.allow, ask_git=False)):
        return held.why
    if is_listed(action, gate.high_stakes):
        return LISTED
    if probation.forbidding(work.author(review), action):
        return FORBIDDEN
    return NOT_HELD
