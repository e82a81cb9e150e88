"""Which files only the agent has changed, so that it may discard them without an approval.

A file is the agent's if it was clean before its first edit, and is unchanged since its last. That is kept
as notes of hashes, for a day. Losing them only makes a discard need a review.
"""

from collections.abc import Sequence

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.observation.model import FileState
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import call_queries


def before_edit(work: Work, agent: Agent, files: Sequence[FileState]) -> None:
    """Note for each file whether it holds anybody else's work as the edit begins."""
    for each in files:
        untouched = each.clean or _noted(work, agent, "own", each.version) is not None
        _note(work, agent, "untouched" if untouched else "shared", each.file)
        if untouched and each.predicted:
            _note(work, agent, "own", each.predicted)


def after_edit(work: Work, agent: Agent, files: Sequence[FileState]) -> None:
    """Note the new content of each file as the agent's own, if the file was so before the edit."""
    for each in files:
        untouched, shared = (
            _noted(work, agent, state, each.file) or 0.0 for state in ("untouched", "shared")
        )
        if untouched > shared:
            _note(work, agent, "own", each.version)


def are_own(work: Work, agent: Agent, versions: Sequence[str]) -> bool:
    """Say whether there are such files, and all of them are just as the agent's own edits left them."""
    return bool(versions) and all(_noted(work, agent, "own", each) is not None for each in versions)


def _note(work: Work, agent: Agent, state: str, key: str) -> None:
    call_queries.note(work.tx, f"{agent.id}/{state}/{key}", agent.id, work.now)


def _noted(work: Work, agent: Agent, state: str, key: str) -> float | None:
    return call_queries.noted_at(work.tx, f"{agent.id}/{state}/{key}")
