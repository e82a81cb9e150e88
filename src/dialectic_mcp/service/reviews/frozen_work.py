"""The work under review: having it frozen, keeping its texts, and finding the reviews that it has had.

Reading a working tree takes too long for a transaction, and the tree may be on another machine. So a use case
that needs the changes raises `NeedsChanges`, and its edge reads them and calls it again.
"""

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import NeedsChanges, Refusal
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Synthesis
from dialectic_mcp.rules.review.subjects import ChangesSubject, DocumentSubject, WorkSubject
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries, frozen_queries, review_queries

# How many of an author's latest reviews of work are searched for a version.
REMEMBERED = 50


def ask_for_changes(work: Work, agent: Agent, revision: str) -> NeedsChanges:
    """Build the request to freeze an agent's changes, in the folder where a hook last saw it or its root."""
    for key in (agent.id, agent.root_id):
        seen = agent_queries.presence_of(work.tx, key)
        if seen.watched and seen.cwd:
            return NeedsChanges(seen.cwd, revision)
    return NeedsChanges(None, revision)


def matter_of(work: Work, author: Agent, version: Frozen) -> str:
    """Return the matter of this work: its project, or for a document the review that it last came out of."""
    if version.root is not None:
        return f"changes:{digest(version.root)}"
    same = (each for each in latest(work, author.id, "document:") if _version_of(each) == version.version)
    return next((each.matter for each in same), f"document:{version.version}")


def subject_of(version: Frozen, now: float) -> ChangesSubject | DocumentSubject:
    """Make the subject of a new review of this work."""
    if version.root is None:
        return DocumentSubject(version.version, now)
    if not version.files:
        raise Refusal(
            "invalid_argument",
            "nothing has changed since that revision. To have commits reviewed, "
            'send the branch or commit that they began from, such as "main" or "HEAD~1".',
        )
    if all(each.withheld == "repository" and each.digest == each.base_digest for each in version.files):
        raise Refusal(
            "invalid_argument",
            f"all that has changed is inside the submodule {printable(version.files[0].path)}, "
            "which is a project of its own. Change to its folder, and ask again.",
        )
    return ChangesSubject(version.version, now, version.root, version.base, version.files)


def latest(work: Work, author_id: str, matter: str) -> list[Review]:
    """List an author's latest reviews whose matter starts so, newest first."""
    return review_queries.latest_on(work.tx, author_id, matter, REMEMBERED)


def review_of(work: Work, author: Agent, matter: str, version: Frozen) -> Review | None:
    """Find the review that answers a request about this version: it is open, or resumed in a way that counts."""
    same = (each for each in latest(work, author.id, matter) if _version_of(each) == version.version)
    return next((each for each in same if each.is_open or each.counts), None)


def texts(work: Work, review: Review, answers: int | None = None) -> Frozen | None:
    """Load the work as it is now under review, or was after so many `answers`. None once it has expired."""
    if not isinstance(review.subject, WorkSubject):
        return None
    return frozen_queries.find(work.tx, work.kept, review, review.answers if answers is None else answers)


def require_texts(work: Work, review: Review) -> Frozen:
    """Load the work under review, or refuse a move that cannot be made without it."""
    if found := texts(work, review):
        return found
    raise Refusal(
        "not_found",
        f"the text of review {review.id} has expired. Its author has to call request_dialectic_review again.",
    )


def keep(work: Work, review: Review, version: Frozen) -> None:
    """Store the texts of the review's present round."""
    days = work.settings.record.excerpt_days
    if not days:
        raise Refusal(
            "bad_config",
            "a review of work has to keep its text, and [record] excerpt_days is 0. Tell the user.",
        )
    frozen_queries.keep(work.tx, review, version, work.now, work.now + days * DAY)


def after_end(work: Work, review: Review) -> None:
    """Where the settings keep no excerpts, erase the texts as soon as the review can do without them."""
    if isinstance(review.subject, WorkSubject) and not work.settings.record.excerpts:
        frozen_queries.erase(work.tx, review)


def as_answered(work: Work, review: Review, move: Synthesis) -> Frozen:
    """Return the work as the author's answer leaves it, with what changed since the last round."""
    subject, last = review.subject, require_texts(work, review)
    if not isinstance(subject, ChangesSubject):
        return frozen.after(last, move.work or last)
    if move.document is not None:
        raise Refusal(
            "invalid_argument", "this review is of changes, which are read again. Leave document out."
        )
    if move.work is None or (move.work.root, move.work.base) != (subject.root, subject.base):
        raise NeedsChanges(subject.root, subject.base or frozen.NO_COMMIT)
    return frozen.after(last, move.work)


def latest_document(work: Work, author_id: str) -> str | None:
    """Return the latest document that an agent had reviewed, as it came out, if its text is still kept."""
    reviewed = (
        each for each in latest(work, author_id, "document:") if each.answered or each.outcome == "resume"
    )
    review = next(reviewed, None)
    found = texts(work, review) if review else None
    return found.document if found else None


def _version_of(review: Review) -> str | None:
    return review.subject.version if isinstance(review.subject, WorkSubject) else None
