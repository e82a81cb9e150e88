"""Which files only the agent has changed, so that it may discard them without an approval.

A file is the agent's if it was clean before its first edit, and is unchanged since its last. The user may save
it while an edit waits in a permission prompt. So it must hold just what the call said that it would write, or,
where the call does not say, the call must have been too quick for a prompt.

That is kept as notes of hashes, for a day. Losing them only makes a discard need a review.
"""

from collections.abc import Sequence

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.observation.model import FileState
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import call_queries

# Seconds. A call that took longer may have waited for the user.
QUICK = 10.0


def before_edit(work: Work, agent: Agent, files: Sequence[FileState]) -> None:
    """Note what each file that holds nobody else's work will become, or else that `after_edit` may look."""
    for each in files:
        untouched = each.clean or _noted(work, agent, "own", each.version) is not None
        if untouched and each.predicted:
            _note(work, agent, "own", each.predicted)
        _note(work, agent, "untouched" if untouched and not each.predicted else "unsure", each.file)


def after_edit(work: Work, agent: Agent, files: Sequence[FileState]) -> None:
    """Note the new content of each file as the agent's own, if the file was so just before the edit."""
    for each in files:
        untouched, unsure = (
            _noted(work, agent, state, each.file) or 0.0 for state in ("untouched", "unsure")
        )
        if untouched > unsure and work.now - untouched <= QUICK:
            _note(work, agent, "own", each.version)


def are_own(work: Work, agent: Agent, versions: Sequence[str]) -> bool:
    """Say whether there are such files, and all of them are just as the agent's own edits left them."""
    return bool(versions) and all(_noted(work, agent, "own", each) is not None for each in versions)


def _note(work: Work, agent: Agent, state: str, key: str) -> None:
    call_queries.note(work.tx, f"{agent.id}/{state}/{key}", agent.id, work.now)


def _noted(work: Work, agent: Agent, state: str, key: str) -> float | None:
    return call_queries.noted_at(work.tx, f"{agent.id}/{state}/{key}")
